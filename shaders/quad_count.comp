#version 450
// Reads how many splats are in view. Writes the draw's counts, and reports the frame.
#define STATE_ACCESS readonly
#include "report.glsl"

layout(local_size_x = 1) in;

layout(std430, binding = 7) restrict writeonly buffer Counts { uvec4 draw_counts; };

layout(push_constant) uniform Push {
    uint capacity;
    uint capacity_limit;
};

void main() {
    // One instance of many quads: GPUs fill their waves badly from many small instances.
    draw_counts = uvec4(6u * drawn_splats(capacity), 1u, 0u, 0u);
    report_frame(state.visible <= capacity, capacity, capacity_limit);
    status.counters[1] = state.visible;  // a splat is sorted and drawn once
}
