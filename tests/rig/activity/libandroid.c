// Stand-ins for the calls that the app makes into libandroid.so and Java.
#include "libandroid.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct ALooper ui_looper = {.fd = -1};
static struct ALooper other_looper;

static bool on_ui_thread(void) { return gettid() == getpid(); }

void ANativeActivity_setWindowFlags(ANativeActivity *activity, uint32_t add, uint32_t remove) {
    phone.window_flags = (phone.window_flags | add) & ~remove;
}

struct AAsset {
    int fd;
    off64_t start, length;
};

// Walks the APK's local headers. Like Android, it can give a descriptor only for a stored entry.
AAsset *AAssetManager_open(AAssetManager *manager, const char *name, int mode) {
    int fd = open(manager->apk, O_RDONLY);
    struct __attribute__((packed)) {
        uint32_t magic;
        uint16_t version, flags, method;
        uint32_t time, crc, stored_bytes, bytes;
        uint16_t name_bytes, extra_bytes;
        char name[200];
    } entry;
    for (off64_t at = 0; pread(fd, &entry, sizeof entry, at) > 30 && entry.magic == 0x04034b50;) {
        at += 30 + entry.name_bytes + entry.extra_bytes;
        entry.name[entry.name_bytes] = 0;
        if (!entry.method && !strncmp(entry.name, "assets/", 7) && !strcmp(entry.name + 7, name))
            return memcpy(malloc(sizeof(AAsset)), &(AAsset){fd, at, entry.bytes}, sizeof(AAsset));
        at += entry.stored_bytes;
    }
    close(fd);
    return NULL;
}

int AAsset_openFileDescriptor64(AAsset *asset, off64_t *start, off64_t *length) {
    *start = asset->start, *length = asset->length;
    return dup(asset->fd);
}

void AAsset_close(AAsset *asset) {
    close(asset->fd);
    free(asset);
}

ALooper *ALooper_forThread(void) { return on_ui_thread() ? &ui_looper : NULL; }
ALooper *ALooper_prepare(int options) { return on_ui_thread() ? &ui_looper : &other_looper; }

int ALooper_addFd(ALooper *looper, int fd, int ident, int events, ALooper_callbackFunc callback, void *data) {
    FORBID(looper->fd >= 0, "an earlier activity left its descriptor in the looper");
    *looper = (ALooper){fd, callback, data};
    return 1;
}

int ALooper_removeFd(ALooper *looper, int fd) { return looper->fd == fd && (looper->fd = -1); }

void AInputQueue_attachLooper(AInputQueue *queue, ALooper *looper, int ident, ALooper_callbackFunc callback,
                              void *data) {
    *queue = (AInputQueue){callback, data, NULL};
}

void AInputQueue_detachLooper(AInputQueue *queue) { queue->callback = NULL; }

int32_t AInputQueue_getEvent(AInputQueue *queue, AInputEvent **event) {
    *event = queue->waiting;
    queue->waiting = NULL;
    return *event ? 0 : -11;
}

int32_t AInputQueue_preDispatchEvent(AInputQueue *queue, AInputEvent *event) { return 0; }

void AInputQueue_finishEvent(AInputQueue *queue, AInputEvent *event, int handled) {
    event->handled = handled;
    phone.unfinished_events--;
}

static const AInputEvent *motion(const AInputEvent *event, size_t pointer) {
    FORBID(event->type != AINPUT_EVENT_TYPE_MOTION || pointer >= event->pointers, "no such pointer");
    return event;
}

int32_t AInputEvent_getType(const AInputEvent *event) { return event->type; }
int32_t AInputEvent_getSource(const AInputEvent *event) { return event->source; }
int32_t AMotionEvent_getAction(const AInputEvent *event) { return motion(event, 0)->action; }
int64_t AMotionEvent_getEventTime(const AInputEvent *event) { return motion(event, 0)->nanoseconds; }
size_t AMotionEvent_getPointerCount(const AInputEvent *event) { return motion(event, 0)->pointers; }
float AMotionEvent_getX(const AInputEvent *event, size_t pointer) { return motion(event, pointer)->points[pointer][0]; }
float AMotionEvent_getY(const AInputEvent *event, size_t pointer) { return motion(event, pointer)->points[pointer][1]; }

static int sensor_pipe[2];

ASensorManager *ASensorManager_getInstanceForPackage(const char *package) { return (void *)&phone; }

const ASensor *ASensorManager_getDefaultSensor(ASensorManager *manager, int type) {
    return type == ASENSOR_TYPE_GAME_ROTATION_VECTOR ? (void *)&phone : NULL;
}

ASensorEventQueue *ASensorManager_createEventQueue(ASensorManager *manager, ALooper *looper, int ident,
                                                   ALooper_callbackFunc callback, void *data) {
    FORBID(!looper, "a sensor queue has no looper");
    return pipe2(sensor_pipe, O_NONBLOCK) ? NULL : (void *)sensor_pipe;
}

int ASensorManager_destroyEventQueue(ASensorManager *manager, ASensorEventQueue *queue) {
    return close(sensor_pipe[0]) | close(sensor_pipe[1]);
}

int ASensorEventQueue_registerSensor(ASensorEventQueue *queue, const ASensor *sensor, int32_t period, int64_t batch) {
    FORBID(period < 5000, "a sensor runs above 200 Hz without the permission");
    phone.sensors++;
    return 0;
}

int ASensorEventQueue_disableSensor(ASensorEventQueue *queue, const ASensor *sensor) {
    phone.sensors--;
    return 0;
}

ssize_t ASensorEventQueue_getEvents(ASensorEventQueue *queue, ASensorEvent *events, size_t count) {
    ssize_t bytes = read(sensor_pipe[0], events, count * sizeof *events);
    return bytes < 0 ? 0 : bytes / (ssize_t)sizeof *events;
}

void sensor_report(const float xyzw[4]) {
    ASensorEvent event = {.version = sizeof event, .type = ASENSOR_TYPE_GAME_ROTATION_VECTOR};
    memcpy(event.data, xyzw, 4 * sizeof(float));
    if (phone.sensors && write(sensor_pipe[1], &event, sizeof event) < 0) abort();
}

// Just enough Java for Toast.makeText(context, text, length).show(). A method's id is its signature.
static const char MAKE_TEXT[] = "(Landroid/content/Context;Ljava/lang/CharSequence;I)Landroid/widget/Toast;";

static jint push_frame(JNIEnv *env, jint capacity) {
    FORBID(!on_ui_thread(), "the activity's JNIEnv was used on another thread");
    return 0;
}
static jobject pop_frame(JNIEnv *env, jobject kept) { return kept; }
static jboolean has_exception(JNIEnv *env) { return JNI_FALSE; }
static void clear_exception(JNIEnv *env) {}
static jclass find_class(JNIEnv *env, const char *name) { return strcmp(name, "android/widget/Toast") ? NULL : env; }
static jmethodID method(JNIEnv *env, jclass class, const char *name, const char *types) { return (void *)types; }
static jstring string(JNIEnv *env, const char *text) { return (void *)text; }

static jobject make_text(JNIEnv *env, jclass class, jmethodID id, ...) {
    va_list arguments;
    va_start(arguments, id);
    jobject context = va_arg(arguments, jobject), text = va_arg(arguments, jobject);
    va_end(arguments);
    return context && !strcmp((char *)id, MAKE_TEXT) ? text : NULL;
}

static void show(JNIEnv *env, jobject text, jmethodID id, ...) {
    snprintf(phone.toast, sizeof phone.toast, "%s", (char *)text);
}

JNIEnv java = &(const struct JNINativeInterface){
    .PushLocalFrame = push_frame,
    .PopLocalFrame = pop_frame,
    .ExceptionCheck = has_exception,
    .ExceptionClear = clear_exception,
    .FindClass = find_class,
    .GetMethodID = method,
    .GetStaticMethodID = method,
    .NewStringUTF = string,
    .CallStaticObjectMethod = make_text,
    .CallVoidMethod = show,
};
