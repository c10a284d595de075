#version 450
// Counts one digit's values in each block of sort items. Writes the block's histogram, and adds it to the sums.
#extension GL_EXT_control_flow_attributes : require
#include "sort.glsl"

layout(std430, binding = 7) restrict writeonly buffer Histograms { uint histograms[]; };
layout(std430, binding = 8) restrict buffer Sums { uint sums[]; };

shared uint histogram[GROUP];

void main() {
    uint block = FOLDED_GROUP, thread = gl_LocalInvocationID.x;
    uvec2 runs = block_runs(block);
    if (runs.x == runs.y) return;
    histogram[thread] = 0u;
    barrier();
    for (uint run = runs.x; run < runs.y; run += 2u * RUNS_AT_ONCE) {
        uint keys[2u * RUNS_AT_ONCE];
        [[unroll]] for (uint i = 0u; i < 2u * RUNS_AT_ONCE; i++) keys[i] = load_item(run + i, runs.y).x;
        [[unroll]] for (uint i = 0u; i < 2u * RUNS_AT_ONCE; i++)
            if (keys[i] != NO_KEY) atomicAdd(histogram[digit_of(keys[i])], 1u);
    }
    barrier();
    uint count = histogram[thread];
    histograms[block * GROUP + thread] = count;
    if (count > 0u) {
        atomicAdd(sums[sum_of_8(block) * GROUP + thread], count);
        atomicAdd(sums[sum_of_64(block) * GROUP + thread], count);
    }
}
