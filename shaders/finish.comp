#version 450
// Joins the partial images of split bins, front to back, and reports the frame: what it counted, and
// any capacity that it needs raised.
// variants: DEPTH
#define STATE_ACCESS readonly
#include "bins.glsl"
#include "pixel.glsl"
#include "report.glsl"

layout(local_size_x = 256) in;

layout(std430, binding = 9) restrict readonly buffer SplitBins { uvec4 split_bins[]; };
layout(binding = 11, rgba16f) restrict readonly uniform image2D partials;

void main() {
    uint thread = gl_LocalInvocationID.x;
    if (FOLDED_GROUP == 0u && thread == 0u) {
        report_frame(frame_is_whole(), capacity, capacity_limit);
        status.requests[1] = grown(min(state.pairs, entry_limit), entry_capacity, entry_limit);
        status.requests[2] = rounds_needed();
        status.counters[1] = state.pairs;
        status.counters[2] = state.scanned;
        status.counters[3] = state.blended;
    }
    uint pixels = state.split_bins * BIN * BIN;
    for (uint i = FOLDED_GROUP * GROUP + thread; i < pixels; i += gl_NumWorkGroups.x * gl_NumWorkGroups.y * GROUP) {
        uvec4 bin = split_bins[i / (BIN * BIN)];
        uvec2 in_bin = uvec2(i, i / BIN) % BIN;
        vec4 gathered = vec4(0.0, 0.0, 0.0, 1.0);
        for (uint partial = bin.y; partial < bin.y + bin.z; partial++) {
            vec4 behind = imageLoad(partials, partial_origin(partial) + ivec2(in_bin));
            gathered = vec4(gathered.rgb, 0.0) + gathered.w * behind;
        }
        finish_pixel(bin_origin(bin.x) + in_bin, gathered);
    }
}
