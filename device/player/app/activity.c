// The NativeActivity. Its callbacks run on the UI thread, where nothing may load, compile or draw.
#include "app.h"

// The process outlives its activities, and a new activity's onCreate may even come before the old
// one's onDestroy. Activities that overlap share one run.
static App *latest;
static uint32_t activities;

// Runs `change` under the lock, and has the player look at the result.
#define TELL(app, change) \
    do { \
        pthread_mutex_lock(&(app)->lock); \
        change; \
        pthread_mutex_unlock(&(app)->lock); \
        player_wake((app)->player); \
    } while (0)

static void *run(void *argument) {
    App *app = argument;
    if (app->previous) {
        pthread_join(app->previous->thread, NULL);
        player_destroy(app->previous->player);
        close(app->previous->notice_bell);
        free(app->previous);
        app->previous = NULL;
    }
    player_run(app->player);
    sensor_stop(&app->sensor);
    return NULL;
}

// An exported app carries its scene, and takes no connections.
static bool is_exported(ANativeActivity *activity) {
    AAsset *deployment = AAssetManager_open(activity->assetManager, WIRE_DEPLOYMENT_FILE, AASSET_MODE_UNKNOWN);
    if (deployment) AAsset_close(deployment);
    return deployment != NULL;
}

static App *start(ANativeActivity *activity, App *previous) {
    App *app = allocate(1, sizeof *app);
    app->previous = previous;
    app->activity = activity;
    app->frontend = screen_frontend(app);
    snprintf(app->store, sizeof app->store, "%s/store", activity->internalDataPath);
    bool exported = app->unauditioned = is_exported(activity);
    app->player = player_create((PlayerOptions){
        .store = app->store,
        .socket_name = exported ? NULL : WIRE_SOCKET_NAME,
        .frontend = &app->frontend,
    });
    notice_open(app);
    if (pthread_create(&app->thread, NULL, run, app)) abort();
    return app;
}

static void on_resume(ANativeActivity *activity) {
    App *app = activity->instance;
    TELL(app, (app->resumed = true, app->activity = activity));
}

// A paused activity may still be seen, as in split screen, so it draws for as long as it has a window.
static void on_pause(ANativeActivity *activity) {
    App *app = activity->instance;
    TELL(app, app->resumed = false);
}

static void on_window(ANativeActivity *activity, ANativeWindow *window) {
    App *app = activity->instance;
    TELL(app, (app->window = window, app->window_changed = true));
}

static void on_window_changed(ANativeActivity *activity, ANativeWindow *window) {
    App *app = activity->instance;
    TELL(app, app->window_changed = true);
}

// The window is freed when this returns, so the swapchain must be gone by then.
static void on_window_destroyed(ANativeActivity *activity, ANativeWindow *window) {
    App *app = activity->instance;
    TELL(app, app->window = app->window == window ? NULL : app->window);
    pthread_mutex_lock(&app->lock);
    while (app->window_held == window) pthread_cond_wait(&app->window_released, &app->lock);
    pthread_mutex_unlock(&app->lock);
}

// Does not wait for the player, which may be deep in a shader compiler. The next run does.
static void on_destroy(ANativeActivity *activity) {
    App *app = activity->instance;
    TELL(app, app->activity = app->activity == activity ? NULL : app->activity);
    if (--activities) return;
    notice_close(app);
    player_stop(app->player);
}

__attribute__((visibility("default"))) void ANativeActivity_onCreate(ANativeActivity *activity, void *saved,
                                                                     size_t saved_bytes) {
    if (!activities++) latest = start(activity, latest);
    TELL(latest, latest->activity = activity);
    activity->instance = latest;
    *activity->callbacks = (struct ANativeActivityCallbacks){
        .onResume = on_resume,
        .onPause = on_pause,
        .onDestroy = on_destroy,
        .onNativeWindowCreated = on_window,
        .onNativeWindowResized = on_window_changed,
        .onNativeWindowRedrawNeeded = on_window_changed,
        .onNativeWindowDestroyed = on_window_destroyed,
        .onInputQueueCreated = input_attach,
        .onInputQueueDestroyed = input_detach,
    };
    ANativeActivity_setWindowFlags(activity, AWINDOW_FLAG_KEEP_SCREEN_ON, 0);
}
