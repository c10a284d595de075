#version 450
// Counts one digit's values in each block of sort items. Writes the block's histogram, and adds it to the sums.
#extension GL_EXT_control_flow_attributes : require
#include "sort.glsl"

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
    uint count = histogram[thread];
    histograms[block * GROUP + thread] = count;
    if (count > 0u) {
        atomicAdd(sums[sum_of_16(block) * GROUP + thread], count);
        atomicAdd(sums[sum_of_256(block) * GROUP + thread], count);
    }
}
