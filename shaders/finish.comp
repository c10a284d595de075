#version 450
// Joins the partial images of split bins, front to back, and reports the frame: what it counted, and
// any capacity that it needs raised.
// variants: DEPTH
#extension GL_EXT_control_flow_attributes : require
#define STATE_ACCESS readonly
#include "jobs.glsl"
#include "pixel.glsl"
#include "report.glsl"

layout(local_size_x = 256) in;

layout(binding = 11, rgba16f) restrict readonly uniform image2D partials;

const uint AT_ONCE = 4u;  // partial images that are loaded together
const vec4 CLEAR = vec4(0.0, 0.0, 0.0, 1.0);

shared vec4 stretches[GROUP];

vec4 over(vec4 front, vec4 behind) { return vec4(front.rgb, 0.0) + front.w * behind; }

vec4 join(uint first, uint end, uvec2 in_bin) {
    vec4 gathered = CLEAR;
    for (; first < end; first += AT_ONCE) {
        [[unroll]] for (uint i = 0u; i < AT_ONCE; i++) {
            vec4 behind = imageLoad(partials, partial_origin(min(first + i, end - 1u)) + ivec2(in_bin));
            gathered = over(gathered, first + i < end ? behind : CLEAR);
        }
    }
    return gathered;
}

void report() {
    report_frame(job_count > 0u, capacity, capacity_limit);
    status.requests[1] = grown(min(state.pairs, entry_limit), entry_capacity, entry_limit);
    status.requests[2] = rounds_needed();
    status.requests[3] = partial_count <= partial_capacity ? 0u : min(partial_count * 3u / 2u, MOST_PARTIALS);
    // A part cannot know the weights of those before it, so this refuses the view.
    if (SHADING == MEASURE_WEIGHTS && partial_count > 0u) status.requests[3] = MOST_PARTIALS + partial_count;
    status.counters[1] = state.pairs;
    status.counters[2] = state.scanned;
    status.counters[3] = state.blended;
}

void main() {
    uint thread = gl_LocalInvocationID.x;
    if (FOLDED_GROUP == 0u && thread == 0u) report();
    // Where a few bins have many parts each, 16 threads share a pixel's.
    uint shift = partial_count > 16u * split_bin_count ? 4u : 0u, width = GROUP >> shift;
    uint stride = gl_NumWorkGroups.x * gl_NumWorkGroups.y * width, stretch = thread >> (8u - shift);
    for (uint first = FOLDED_GROUP * width; first < split_bin_count * BIN * BIN; first += stride) {
        uvec4 bin = split_bins[first / (BIN * BIN)];
        uint pixel = first + (thread & (width - 1u));
        uvec2 in_bin = uvec2(pixel, pixel / BIN) % BIN, ends = bin.y + (uvec2(stretch, stretch + 1u) * bin.z >> shift);
        vec4 gathered = stretches[thread] = join(ends.x, ends.y, in_bin);
        barrier();
        if (thread < width) {
            for (uint i = thread + width; i < GROUP; i += width) gathered = over(gathered, stretches[i]);
            finish_pixel(bin_origin(bin.x) + in_bin, gathered);
        }
        barrier();
    }
}
