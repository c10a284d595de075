// Dynamic resolution: picks the render scale that holds a frame rate, and changes it seldom.
#pragma once

#include <stdint.h>

#define SCALE_WINDOW 15

// Zero is a controller that has lowered nothing yet.
struct scale {
    float lowered;              // the scale in use, or 0 for the top one
    float recent[SCALE_WINDOW]; // GPU milliseconds since the last decision
    uint32_t count;
    uint32_t stale;             // frames still in flight at the old scale
    double changed_at;
    double roomy_since;         // since when a higher scale would have fitted; 0 if it would not
    uint32_t regrets;           // recent rises that had to be taken back
    int last_change;
};

// The scale to draw at, `top` being the user's own.
float scale_now(const struct scale *, float top);

void scale_measure(struct scale *, float gpu_ms, float target_fps, float top, double now);
