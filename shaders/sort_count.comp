#version 450
// Counts one digit's values in each block of sort items. For each value it writes the block's count,
// below how many of its items have a smaller one. A family sums the counts. A clan sums the items with
// this value or a smaller one, so that moving needs no prefix sum of its own.
#extension GL_EXT_control_flow_attributes : require
#include "sort.glsl"
#include "prefix.glsl"

layout(std430, binding = 7) restrict writeonly buffer Histograms { uint histograms[]; };
layout(std430, binding = 8) restrict buffer Sums { uint sums[]; };

shared uint histogram[GROUP];

void main() {
    uint block = FOLDED_GROUP, thread = gl_LocalInvocationID.x;
    if (block >= block_count()) return;
    uvec2 own[STEPS];
    load_block(block, own);
    histogram[thread] = 0u;
    barrier();
    [[unroll]] for (uint step = 0u; step < STEPS; step++)
        if (own[step].x != NO_KEY) atomicAdd(histogram[digit_of(own[step].x)], 1u);
    barrier();
    uint count = histogram[thread], total;
    if (count > 0u) atomicAdd(sums[(first_family_row + block / FAMILY) * GROUP + thread], count);
    uint smaller = sum_before(count, total);
    histograms[block * GROUP + thread] = smaller << 16 | count;
    if (smaller + count > 0u) atomicAdd(sums[(first_clan_row + (block >> clan_shift)) * GROUP + thread], smaller + count);
}
