// What the two halves of a radix sort pass share. Items are (24-bit depth key, slot), sorted a byte
// at a time. They come in runs of at most 256, and a workgroup takes a block of consecutive runs. The
// first pass's runs are the clusters' spans, so equal keys end up in the scene's order.
//
// Counting adds each block's histogram into sums of 8 and of 64 blocks. A block then finds its
// offsets from a few rows, with no scan pass and no waiting on another workgroup.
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
    uint block_count;  // a multiple of 64
};

const uint RUNS_AT_ONCE = 4u;  // loaded together, to wait for memory once
const uint NO_KEY = 0xffffffffu;

uint item_count;

// The block's first run, and the one after its last.
uvec2 block_runs(uint block) {
    item_count = drawn_splats(capacity);
    uint runs = SORT_PASS == 0u && item_count > 0u ? cluster_count : divide_up(item_count, GROUP);
    uint each = max(divide_up(runs, block_count), RUNS_AT_ONCE);
    return min(uvec2(block, block + 1u) * each, runs);
}

uvec2 load_item(uint run, uint end_run) {
    uvec2 item = uvec2(NO_KEY, 0u);
    if (run < end_run) {
        uvec2 span = SORT_PASS == 0u ? spans[run] : uvec2(run * GROUP, item_count - run * GROUP);
        uint index = span.x + gl_LocalInvocationID.x;
        if (gl_LocalInvocationID.x < span.y) { LOAD(item, items, 8, index) }
    }
    return item;
}

uint digit_of(uint key) { return (key >> (8u * SORT_PASS)) & 0xffu; }

// Rows of the sums, each of 256 counts. Every pass has its own, so that one fill clears them all.
uint sum_of_64(uint block) { return SORT_PASS * (block_count / 64u * 9u) + block / 64u; }
uint sum_of_8(uint block) { return sum_of_64(block_count) + block / 8u; }

#endif
