// What a frame tells its executor and the display passes. studio/render/plan.py names the words.
#ifndef REPORT_GLSL
#define REPORT_GLSL
#include "frame.glsl"
#include "state.glsl"

layout(std430, binding = 13) restrict writeonly buffer Status {
    uint requests[8];
    uint counters[];
} status;
layout(std430, binding = 14) restrict writeonly buffer Shown { uvec2 shown_size; };

// What to ask for when `needed` does not fit: some headroom, so that a moving camera seldom asks again.
uint grown(uint needed, uint capacity, uint limit) {
    return needed <= capacity ? 0u : max(needed, min(needed + needed / 8u, limit));
}

void report_frame(bool whole, uint capacity, uint capacity_limit) {
    status.requests[0] = grown(state.visible, capacity, capacity_limit);
    status.counters[0] = state.visible;
    if (whole) shown_size = frame.render_size;
}

#endif
