// What the two halves of a radix sort pass share. Items are (24-bit depth key, slot), sorted a byte
// at a time. A workgroup takes a block of 8 runs of at most 256 items. The first pass's runs are the
// clusters' spans, so equal keys end up in the scene's order.
//
// Counting adds each block's histogram into the sums of its family of 16 blocks, and of its clan of
// several families. A block then finds its offsets from a few rows, with no scan pass and no waiting
// on another workgroup. All passes share two pipelines, whose code then stays in the GPU's caches.
#ifndef SORT_GLSL
#define SORT_GLSL
#define STATE_ACCESS readonly
#include "frame.glsl"
#include "paged.glsl"
#include "state.glsl"

layout(local_size_x = 256) in;

PAGED(5, readonly, uvec2, items, 8);
layout(std430, binding = 6) restrict readonly buffer Spans { uvec2 spans[]; };

layout(push_constant) uniform Push {
    uint capacity;
    uint cluster_count;
    uint clan_shift;        // log2 of a clan's blocks
    uint first_family_row;  // where this pass's rows of 256 sums start
    uint first_clan_row;
    uint sort_pass;
};

const uint STEPS = 8u;  // items that a thread takes
const uint BLOCK = STEPS * GROUP;
const uint FAMILY = 16u;
const uint TEAM = 16u;  // a team's threads take consecutive items in each step
const uint TEAMS = GROUP / TEAM;
const uint NO_KEY = 0xffffffffu;

uint block_count() {
    uint count = drawn_splats(capacity);
    return sort_pass == 0u && count > 0u ? divide_up(cluster_count, STEPS) : divide_up(count, BLOCK);
}

void load_block(uint block, out uvec2 own[STEPS]) {
    uint team = gl_LocalInvocationID.x / TEAM, run = block * STEPS + team / 2u;
    uvec2 span = uvec2(run * GROUP, max(state.visible, run * GROUP) - run * GROUP);
    if (sort_pass == 0u) span = run < cluster_count ? spans[run] : uvec2(0u);
    uint in_run = team % 2u * STEPS * TEAM + gl_LocalInvocationID.x % TEAM;
    int left = int(span.y - in_run);
    [[unroll]] for (uint step = 0u; step < STEPS; step++) {
        uint index = span.x + in_run + step * TEAM;
        own[step] = uvec2(NO_KEY, 0u);
        if (int(step * TEAM) < left) { LOAD(own[step], items, 8, index) }
    }
}

uint digit_of(uint key) { return (key >> (8u * sort_pass)) & 0xffu; }

#endif
