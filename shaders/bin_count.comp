#version 450
// Counts how many splats of each block reach each bin. A workgroup takes one block and one band of bins.
// Reads the sorted bounds; writes `counts` and the total. A splat marks only its four corners, and sums
// along both axes fill in between, so a huge one costs no more than a small one.
#extension GL_EXT_control_flow_attributes : require
#include "bands.glsl"

layout(local_size_x = 256) in;

layout(std430, binding = 6) restrict writeonly buffer Counts { uint counts[]; };
layout(std430, binding = 12) restrict writeonly buffer Shares { uint shares[]; };

const uint AT_ONCE = 2u;  // splats that a thread loads together
const uint FAIR_SHARE = 4096u;  // pairs that are not worth a second workgroup

// Corners where the count rises, and where it drops: NVIDIA adds one faster than any other number.
shared uint steps[BAND_BINS], drops[BAND_BINS];
shared uint group_total;

void main() {
    if (!choose_band(FOLDED_GROUP)) return;
    uint thread = gl_LocalInvocationID.x, height = rows.y - rows.x;
    [[unroll]] for (uint i = 0u; i < BAND_BINS / GROUP; i++) steps[i * GROUP + thread] = drops[i * GROUP + thread] = 0u;
    if (thread == 0u) group_total = 0u;
    barrier();

    for (uint first = splats.x + thread; first < splats.y; first += AT_ONCE * GROUP) {
        uint bounds[AT_ONCE];
        [[unroll]] for (uint i = 0u; i < AT_ONCE; i++) bounds[i] = sorted_splat(first + i * GROUP).x;
        [[unroll]] for (uint i = 0u; i < AT_ONCE; i++) {
            uvec4 reach = reach_of(bounds[i]);
            if (first + i * GROUP >= splats.y || reach.w == 0u) continue;
            uint top = (reach.y - rows.x) * grid.x + reach.x, bottom = top + reach.w * grid.x;
            bvec2 ends_inside = lessThan(reach.xy + reach.zw, uvec2(grid.x, rows.y));
            atomicAdd(steps[top], 1u);
            if (ends_inside.x) atomicAdd(drops[top + reach.z], 1u);
            if (ends_inside.y) atomicAdd(drops[bottom], 1u);
            if (all(ends_inside)) atomicAdd(steps[bottom + reach.z], 1u);
        }
    }
    barrier();

    if (thread < height) {
        uint sum = 0u;
        for (uint bin = thread * grid.x; bin < (thread + 1u) * grid.x; bin++)
            steps[bin] = sum += steps[bin] - drops[bin];
    }
    barrier();
    if (thread < grid.x) {
        uint sum = 0u, total = 0u;
        for (uint bin = thread; bin < height * grid.x; bin += grid.x) {
            total += sum += steps[bin];
            counts[first_count() + bin] = sum;
        }
        atomicAdd(group_total, total);
    }
    barrier();
    uint total = group_total;
    if (thread == 0u && atomicAdd(state.pairs, total) > ~total) state.pairs_wrapped = 1u;
    // A few blocks hold thirty times the usual pairs. Several workgroups fill those, taking rows in turn.
    if (thread == 32u && total > 0u) {
        uint fair = max(FAIR_SHARE, (splats.y - splats.x) * 3u / 2u);
        uint log2_shares = uint(min(findMSB(total / fair) + 1, 4));
        uint first = atomicAdd(state.shares, 1u << log2_shares);
        for (uint i = 0u; i < 1u << log2_shares; i++) shares[first + i] = FOLDED_GROUP << 8 | log2_shares << 4 | i;
    }
}
