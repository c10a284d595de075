// What the person at the phone sees: the desktop's camera as touch has moved it, at the render scale
// that holds their frame rate. Benchmarks bring frame blocks of their own and never come through here.
// Times are seconds on a monotonic clock.
#pragma once

#include "frame_block.h"
#include "navigate.h"
#include "scale.h"

// Zero is a viewer that has no camera yet.
struct viewer {
    struct navigation navigation;
    bool has_camera;
    struct frame_block given; // the lens, near plane and top scale, as the desktop sent them
    struct camera camera;
    struct gestures gestures;
    struct scale scale;
    float aspect;             // of the picture that was last touched
    bool moved;
    double advanced_at;

    float fps, gpu_ms;        // on screen, over the last half second
    double counting_since;
    uint32_t counted;
    float counted_gpu_ms;
};

// These three take any bytes: a value that makes no sense is replaced or ignored.
void viewer_configure(struct viewer *, const struct navigation *);
void viewer_look(struct viewer *, const struct frame_block *);
void viewer_touch(struct viewer *, const struct touch *, double now);

// The phone itself turned, by radians to the left and upwards. Ignored unless look-around is on.
void viewer_sense(struct viewer *, float left, float upwards);

// Call once a turn of the loop. True if touch or the sensor moved the camera since the last call.
bool viewer_advance(struct viewer *, double now);

// True while the camera may move with no further input, so the loop must not sleep for long.
bool viewer_busy(const struct viewer *);

// The whole view fitted inside width by height, or at the desktop's own size if they are 0.
void viewer_block(const struct viewer *, uint32_t width, uint32_t height, struct frame_block *out);

// A frame went to the screen.
void viewer_shown(struct viewer *, double now, float gpu_ms);

// Frames have stopped, so the next one starts a new count.
void viewer_rest(struct viewer *);
