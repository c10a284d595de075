// Turns fingers into gestures. Knows nothing of cameras.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TOUCH_CANCELLED 3u

// Every finger that is down now, as device/navigation.py packs it.
struct touch {
    uint32_t count;     // 0 to 2, or TOUCH_CANCELLED when the system took the gesture away
    float aspect;       // the picture's width over its height
    float points[2][2]; // x and y, from 0 to 1 across the picture as the viewer sees it
};

// What the fingers asked for. Lengths are in heights of the picture, x right and y down.
struct gesture {
    float swipe[2];
    float pan[2];
    float pinch;       // the fingers' distance over what it was; 0 when there is no pinch
    int side;          // a tap: -1 on the left, 1 on the right
    bool double_tap;
    float held;        // seconds of holding since the last call
};

struct gestures {
    enum { LIFTED, PRESSED, SWIPING, HOLDING, PINCHING } state;
    float points[2][2];
    double since;      // when the press began, or up to when a hold is accounted for
    bool tap_waiting;  // a tap that may yet become a double tap
    bool second_press; // this press began soon enough and near enough to make it one
    float tap_point[2];
    int tap_side;
    double tap_time;
};

struct gesture gestures_touch(struct gestures *, const struct touch *, double now);

// The gestures that time alone completes: a single tap and a hold.
struct gesture gestures_wait(struct gestures *, double now);

// Whether gestures_wait may yet return something with no further touch.
bool gestures_pending(const struct gestures *);
