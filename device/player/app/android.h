// The parts of Android's native interface that the app uses, declared by hand since it is built without
// the NDK. tests/device/player/test_android_header.py holds every line here to Android's own headers.
#pragma once
#include "libc.h"

typedef struct AAsset AAsset;
typedef struct AAssetManager AAssetManager;
typedef struct AInputEvent AInputEvent;
typedef struct AInputQueue AInputQueue;
typedef struct ALooper ALooper;
typedef struct ANativeWindow ANativeWindow;
typedef struct ARect ARect;
typedef struct ASensor ASensor;
typedef struct ASensorEventQueue ASensorEventQueue;
typedef struct ASensorManager ASensorManager;
typedef int (*ALooper_callbackFunc)(int fd, int events, void *data);

typedef const struct JNINativeInterface *JNIEnv;
typedef const struct JNIInvokeInterface *JavaVM;
typedef struct _jmethodID *jmethodID;
typedef void *jobject;

struct JNINativeInterface {
    void *unused0[6];
    jobject (*FindClass)(JNIEnv *, const char *);
    void *unused7[10];
    void (*ExceptionClear)(JNIEnv *);
    void *unused18[1];
    int32_t (*PushLocalFrame)(JNIEnv *, int32_t);
    jobject (*PopLocalFrame)(JNIEnv *, jobject);
    void *unused21[12];
    jmethodID (*GetMethodID)(JNIEnv *, jobject, const char *, const char *);
    void *unused34[27];
    void (*CallVoidMethod)(JNIEnv *, jobject, jmethodID, ...);
    void *unused62[51];
    jmethodID (*GetStaticMethodID)(JNIEnv *, jobject, const char *, const char *);
    jobject (*CallStaticObjectMethod)(JNIEnv *, jobject, jmethodID, ...);
    void *unused115[52];
    jobject (*NewStringUTF)(JNIEnv *, const char *);
    void *unused168[60];
    uint8_t (*ExceptionCheck)(JNIEnv *);
    void *unused229[4];
};

typedef struct ANativeActivity ANativeActivity;
struct ANativeActivity {
    struct ANativeActivityCallbacks *callbacks;
    JavaVM *vm;
    JNIEnv *env;
    jobject clazz;
    const char *internalDataPath;
    const char *externalDataPath;
    int32_t sdkVersion;
    void *instance;
    AAssetManager *assetManager;
    const char *obbPath;
};

struct ANativeActivityCallbacks {
    void (*onStart)(ANativeActivity *);
    void (*onResume)(ANativeActivity *);
    void *(*onSaveInstanceState)(ANativeActivity *, size_t *);
    void (*onPause)(ANativeActivity *);
    void (*onStop)(ANativeActivity *);
    void (*onDestroy)(ANativeActivity *);
    void (*onWindowFocusChanged)(ANativeActivity *, int);
    void (*onNativeWindowCreated)(ANativeActivity *, ANativeWindow *);
    void (*onNativeWindowResized)(ANativeActivity *, ANativeWindow *);
    void (*onNativeWindowRedrawNeeded)(ANativeActivity *, ANativeWindow *);
    void (*onNativeWindowDestroyed)(ANativeActivity *, ANativeWindow *);
    void (*onInputQueueCreated)(ANativeActivity *, AInputQueue *);
    void (*onInputQueueDestroyed)(ANativeActivity *, AInputQueue *);
    void (*onContentRectChanged)(ANativeActivity *, const ARect *);
    void (*onConfigurationChanged)(ANativeActivity *);
    void (*onLowMemory)(ANativeActivity *);
};

typedef struct ASensorEvent ASensorEvent;
struct ASensorEvent {
    int32_t version;
    int32_t sensor;
    int32_t type;
    int32_t reserved0;
    int64_t timestamp;
    float data[16];
    uint32_t flags;
    int32_t reserved1[3];
};

enum {
    AASSET_MODE_UNKNOWN = 0,
    AINPUT_EVENT_TYPE_MOTION = 2,
    AINPUT_SOURCE_CLASS_POINTER = 2,
    ALOOPER_EVENT_INPUT = 1,
    ALOOPER_POLL_CALLBACK = -2,
    ALOOPER_PREPARE_ALLOW_NON_CALLBACKS = 1,
    AMOTION_EVENT_ACTION_MASK = 0xff,
    AMOTION_EVENT_ACTION_POINTER_INDEX_MASK = 0xff00,
    AMOTION_EVENT_ACTION_DOWN = 0,
    AMOTION_EVENT_ACTION_UP = 1,
    AMOTION_EVENT_ACTION_MOVE = 2,
    AMOTION_EVENT_ACTION_CANCEL = 3,
    AMOTION_EVENT_ACTION_POINTER_DOWN = 5,
    AMOTION_EVENT_ACTION_POINTER_UP = 6,
    ASENSOR_TYPE_ROTATION_VECTOR = 11,
    ASENSOR_TYPE_GAME_ROTATION_VECTOR = 15,
    AWINDOW_FLAG_KEEP_SCREEN_ON = 0x80,
};

// In libnativewindow.so from Android 11 on, so it is looked up at run time.
typedef int32_t (*ANativeWindow_setFrameRateFunc)(ANativeWindow *window, float rate, int8_t compatibility);

// from libandroid.so
void ANativeActivity_setWindowFlags(ANativeActivity *activity, uint32_t add, uint32_t remove);
AAsset *AAssetManager_open(AAssetManager *manager, const char *name, int mode);
int AAsset_openFileDescriptor64(AAsset *asset, int64_t *start, int64_t *length);
void AAsset_close(AAsset *asset);
ALooper *ALooper_forThread(void);
ALooper *ALooper_prepare(int options);
int ALooper_addFd(ALooper *looper, int fd, int ident, int events, ALooper_callbackFunc callback, void *data);
int ALooper_removeFd(ALooper *looper, int fd);
void AInputQueue_attachLooper(AInputQueue *queue, ALooper *looper, int ident, ALooper_callbackFunc, void *data);
void AInputQueue_detachLooper(AInputQueue *queue);
int32_t AInputQueue_getEvent(AInputQueue *queue, AInputEvent **event);
int32_t AInputQueue_preDispatchEvent(AInputQueue *queue, AInputEvent *event);
void AInputQueue_finishEvent(AInputQueue *queue, AInputEvent *event, int handled);
int32_t AInputEvent_getType(const AInputEvent *event);
int32_t AInputEvent_getSource(const AInputEvent *event);
int32_t AMotionEvent_getAction(const AInputEvent *event);
int64_t AMotionEvent_getEventTime(const AInputEvent *event);
size_t AMotionEvent_getPointerCount(const AInputEvent *event);
float AMotionEvent_getX(const AInputEvent *event, size_t pointer);
float AMotionEvent_getY(const AInputEvent *event, size_t pointer);
ASensorManager *ASensorManager_getInstanceForPackage(const char *package);
const ASensor *ASensorManager_getDefaultSensor(ASensorManager *manager, int type);
ASensorEventQueue *ASensorManager_createEventQueue(ASensorManager *, ALooper *, int, ALooper_callbackFunc, void *);
int ASensorManager_destroyEventQueue(ASensorManager *manager, ASensorEventQueue *queue);
int ASensorEventQueue_registerSensor(ASensorEventQueue *, const ASensor *, int32_t period_us, int64_t batch_us);
int ASensorEventQueue_disableSensor(ASensorEventQueue *queue, const ASensor *sensor);
ssize_t ASensorEventQueue_getEvents(ASensorEventQueue *queue, ASensorEvent *events, size_t count);
