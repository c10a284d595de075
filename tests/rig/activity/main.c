// Plays Android's UI thread: `activity APK DATA_FOLDER CONTROL_SOCKET WIDTH HEIGHT` launches the app, and
// then obeys one command a line from the socket, answering each with a line of the phone's state.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "libandroid.h"

struct Phone phone = {.hz = 60, .presented_turns = -1};

typedef struct {
    ANativeActivity activity;
    ANativeActivityCallbacks callbacks;
    AInputQueue queue;
    ANativeWindow *window;
} Instance;

static AAssetManager assets;
static const char *data_folder;
static Instance *front, *behind;
static int handled;

#define CALL(instance, callback, ...) \
    ((instance)->callbacks.callback ? (instance)->callbacks.callback(&(instance)->activity, ##__VA_ARGS__) : (void)0)

void window_size(int size[2]) {
    int turned = phone.turns % 2;
    size[turned] = phone.panel[0] - phone.shrink, size[!turned] = phone.panel[1];
}

static void show(Instance *it) {
    CALL(it, onStart);
    CALL(it, onResume);
    it->window = calloc(1, sizeof *it->window);
    CALL(it, onNativeWindowCreated, it->window);
    CALL(it, onNativeWindowRedrawNeeded, it->window);
    CALL(it, onWindowFocusChanged, 1);
}

static void hide(Instance *it) {
    CALL(it, onWindowFocusChanged, 0);
    CALL(it, onNativeWindowDestroyed, it->window);
    it->window->destroyed = true;  // and never freed, so that a later use is reported
    FORBID(it->window->surfaces, "onNativeWindowDestroyed returned before the surface was gone");
    it->window = NULL;
    CALL(it, onStop);
}

static void launch(void) {
    behind = front;
    front = calloc(1, sizeof *front);
    front->activity = (ANativeActivity){.callbacks = &front->callbacks, .env = &java, .clazz = front,
                                        .internalDataPath = data_folder, .sdkVersion = 35, .assetManager = &assets};
    ANativeActivity_onCreate(&front->activity, NULL, 0);
    CALL(front, onInputQueueCreated, &front->queue);
    show(front);
}

static void destroy(Instance **it) {
    if ((*it)->window) hide(*it);
    CALL(*it, onInputQueueDestroyed, &(*it)->queue);
    FORBID((*it)->queue.callback, "a destroyed input queue is still attached");
    CALL(*it, onDestroy);
    free(*it);
    *it = NULL;
}

static void rotate(int turns) {
    bool resized = (turns - phone.turns) % 2;
    phone.turns = turns;
    if (!resized) return;  // Android tells an activity nothing of half a turn.
    CALL(front, onConfigurationChanged);
    CALL(front, onNativeWindowResized, front->window);
    CALL(front, onNativeWindowRedrawNeeded, front->window);
}

static void shrink(int pixels) {
    phone.shrink = pixels;
    CALL(front, onNativeWindowResized, front->window);
}

static void deliver(int type, int source, const float *numbers, int count) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    AInputEvent event = {type, source, (int)numbers[0], now.tv_sec * 1000000000L + now.tv_nsec, count / 2, {{0}}, 0};
    memcpy(event.points, numbers + 1, sizeof event.points);
    phone.unfinished_events++;
    front->queue.waiting = &event;
    front->queue.callback(-1, ALOOPER_EVENT_INPUT, front->queue.data);
    handled = event.handled;
}

static void obey(const char *line) {
    static char shot_path[512];
    char word[32];
    float n[9] = {0};
    int count = sscanf(line, "%31s %f %f %f %f %f %f %f", word, n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6) - 1;
#define IS(name) !strcmp(word, name)
    if (IS("launch")) launch();
    else if (IS("pause")) CALL(front, onPause);
    else if (IS("resume")) CALL(front, onResume);
    else if (IS("hide")) hide(front);
    else if (IS("show")) show(front);
    else if (IS("destroy")) destroy(behind ? &behind : &front);
    else if (IS("rotate")) rotate((int)n[0]);
    else if (IS("shrink")) shrink((int)n[0]);
    else if (IS("redraw")) CALL(front, onNativeWindowRedrawNeeded, front->window);
    else if (IS("lose")) phone.lost_surfaces = phone.surfaces + (int)n[0];
    else if (IS("outdate")) phone.out_of_date = phone.swapchains;
    else if (IS("suboptimal")) phone.always_suboptimal = (int)n[0];
    else if (IS("touch")) deliver(AINPUT_EVENT_TYPE_MOTION, AINPUT_SOURCE_TOUCHSCREEN, n, count);
    else if (IS("key")) deliver(AINPUT_EVENT_TYPE_KEY, AINPUT_SOURCE_KEYBOARD, n, 0);
    else if (IS("sense")) sensor_report(n);
    else if (IS("shot")) sscanf(line, "shot %511[^\n]", shot_path), phone.shot = shot_path;
    else FORBID(!IS("state"), "the test sent an unknown command");
}

static void answer(int client) {
    void *layer = dlopen("libVkLayer_khronos_validation.so", RTLD_NOW | RTLD_NOLOAD);
    if (layer) dlclose(layer);
#define FIELD(name) dprintf(client, #name "=%d ", (int)phone.name);
    FIELD(presents) FIELD(swapchains) FIELD(surfaces) FIELD(devices) FIELD(presented_turns) FIELD(presented_width)
    FIELD(asked_hz) FIELD(sensors) FIELD(window_flags) FIELD(unfinished_events)
    dprintf(client, "handled=%d shooting=%d validating=%d |%s\n", handled, !!phone.shot, !!layer, phone.toast);
}

int main(int count, char **arguments) {
    setvbuf(stdout, NULL, _IONBF, 0);  // The validation layers write here.
    assets.apk = arguments[1], data_folder = arguments[2];
    phone.panel[0] = atoi(arguments[4]), phone.panel[1] = atoi(arguments[5]);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", arguments[3]);
    unlink(address.sun_path);
    int server = socket(AF_UNIX, SOCK_STREAM, 0), client = -1;
    if (bind(server, (void *)&address, sizeof address) || listen(server, 1)) return perror("control socket"), 1;
    launch();
    for (;;) {
        struct pollfd watched[] = {{client < 0 ? server : client, POLLIN, 0}, {ui_looper.fd, POLLIN, 0}};
        poll(watched, 2, -1);
        if (watched[1].revents) ui_looper.callback(ui_looper.fd, ALOOPER_EVENT_INPUT, ui_looper.data);
        if (!watched[0].revents) continue;
        char line[600] = {0};
        if (client < 0) client = accept(server, NULL, NULL);
        else if (read(client, line, sizeof line - 1) <= 0) close(client), client = -1;
        else obey(line), answer(client);
    }
}
