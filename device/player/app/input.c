// Touch events, taken on the UI thread so that each is answered at once however slow a frame is.
#include "app.h"

// False for what is not a finger going down, moving or lifting, such as a hovering stylus.
static bool read_fingers(const AInputEvent *event, Fingers *fingers) {
    if (AInputEvent_getType(event) != AINPUT_EVENT_TYPE_MOTION) return false;
    if (!(AInputEvent_getSource(event) & AINPUT_SOURCE_CLASS_POINTER)) return false;
    int32_t action = AMotionEvent_getAction(event);
    size_t pointers = AMotionEvent_getPointerCount(event), lifted = pointers;
    *fingers = (Fingers){.seconds = (double)AMotionEvent_getEventTime(event) / 1e9};
    switch (action & AMOTION_EVENT_ACTION_MASK) {
    case AMOTION_EVENT_ACTION_UP:
        return true;
    case AMOTION_EVENT_ACTION_CANCEL:
        fingers->count = TOUCH_CANCELLED;
        return true;
    case AMOTION_EVENT_ACTION_POINTER_UP:  // The event still lists the finger that left.
        lifted = (size_t)(action & AMOTION_EVENT_ACTION_POINTER_INDEX_MASK) >> 8;
        break;
    case AMOTION_EVENT_ACTION_DOWN:
    case AMOTION_EVENT_ACTION_POINTER_DOWN:
    case AMOTION_EVENT_ACTION_MOVE:
        break;
    default:
        return false;
    }
    for (size_t i = 0; i < pointers; i++) {
        if (i == lifted) continue;
        if (fingers->count == 2) {  // A third finger is a palm, or the system's screenshot gesture.
            fingers->count = TOUCH_CANCELLED;
            break;
        }
        fingers->pixels[fingers->count][0] = AMotionEvent_getX(event, i);
        fingers->pixels[fingers->count++][1] = AMotionEvent_getY(event, i);
    }
    return true;
}

static void post(App *app, Fingers fingers) {
    pthread_mutex_lock(&app->lock);
    if (app->touch_count == COUNT(app->touches)) {
        // The player is loading, and nobody wants these replayed afterwards.
        app->touches[0] = (Fingers){.count = TOUCH_CANCELLED};
        app->touch_count = 1;
    }
    // Of a run of moves that waits for a slow frame, only the first and the last matter.
    Fingers *end = app->touches + app->touch_count;
    if (app->touch_count >= 8 && end[-1].count == fingers.count && end[-2].count == fingers.count) app->touch_count--;
    app->touches[app->touch_count++] = fingers;
    pthread_mutex_unlock(&app->lock);
    player_wake(app->player);
}

static App *listener;  // All the activities that are alive share it.

static int drain(int fd, int events, void *data) {
    AInputQueue *queue = data;
    AInputEvent *event;
    while (AInputQueue_getEvent(queue, &event) >= 0) {
        if (AInputQueue_preDispatchEvent(queue, event)) continue;  // The keyboard took it, and finishes it.
        Fingers fingers;
        bool handled = read_fingers(event, &fingers);
        if (handled) post(listener, fingers);
        // Left unhandled, Back and the volume keys do what they always do.
        AInputQueue_finishEvent(queue, event, handled);
    }
    return 1;
}

void input_attach(ANativeActivity *activity, AInputQueue *queue) {
    listener = activity->instance;
    AInputQueue_attachLooper(queue, ALooper_forThread(), ALOOPER_POLL_CALLBACK, drain, queue);
}

void input_detach(ANativeActivity *activity, AInputQueue *queue) {
    AInputQueue_detachLooper(queue);
    post(activity->instance, (Fingers){.count = TOUCH_CANCELLED});
}
