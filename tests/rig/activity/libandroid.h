// What main.c feeds to the stand-in libandroid.
#pragma once
#include <android/native_activity.h>
#include <android/sensor.h>
#include <poll.h>

#include "phone.h"

struct AInputEvent {
    int32_t type, source, action;
    int64_t nanoseconds;
    size_t pointers;
    float points[4][2];
    int handled;
};

struct AInputQueue {
    ALooper_callbackFunc callback;
    void *data;
    AInputEvent *waiting;
};

struct AAssetManager {
    const char *apk;
};

// The UI thread's looper watches at most one descriptor.
extern struct ALooper {
    int fd;
    ALooper_callbackFunc callback;
    void *data;
} ui_looper;

extern JNIEnv java;

void sensor_report(const float xyzw[4]);
