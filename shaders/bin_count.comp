#version 450
// Counts how many splats of each block reach each bin. A workgroup takes one block and 256 bins.
// Reads the sorted bounds; writes `counts` and the total. A splat marks only where it starts and ends
// in each row of bins, and a prefix sum fills in between, so a huge one costs little more than a small one.
#extension GL_EXT_control_flow_attributes : require
#include "bins.glsl"
#include "paged.glsl"
#include "prefix.glsl"

layout(local_size_x = 256) in;

PAGED(5, readonly, uvec2, sorted, 8);
layout(std430, binding = 6) restrict writeonly buffer Counts { uint counts[]; };

const uint AT_ONCE = 4u;

shared uint steps[GROUP + 1u];
shared uint group_total;

void main() {
    uvec2 grid = bin_grid();
    uint bins = grid.x * grid.y, bands = divide_up(bins, GROUP), thread = gl_LocalInvocationID.x;
    uint block = FOLDED_GROUP / bands, first_bin = FOLDED_GROUP % bands * GROUP;
    uvec2 splats = block_splats(block);
    if (splats.x == splats.y) return;
    steps[thread] = 0u;
    if (thread == 0u) group_total = 0u;
    barrier();

    uint shift = bounds_shift();
    uvec2 rows = uvec2(first_bin, min(first_bin + GROUP, bins) - 1u) / grid.x;
    for (uint first = splats.x + thread; first < splats.y; first += AT_ONCE * GROUP) {
        uvec2 items[AT_ONCE];
        [[unroll]] for (uint i = 0u; i < AT_ONCE; i++) {
            uint index = min(first + i * GROUP, splats.y - 1u);
            LOAD(items[i], sorted, 8, index)
        }
        [[unroll]] for (uint i = 0u; i < AT_ONCE; i++) {
            if (first + i * GROUP >= splats.y) break;
            uvec4 reach = unpack_bounds(items[i].x, shift) / CELLS;
            ivec2 columns = ivec2(reach.x, min(reach.z + 1u, grid.x)) - int(first_bin);
            for (uint row = max(reach.y, rows.x); row <= min(reach.w, rows.y); row++) {
                ivec2 ends = clamp(columns + int(row * grid.x), 0, int(GROUP));
                atomicAdd(steps[ends.x], 1u);
                atomicAdd(steps[ends.y], 0xffffffffu);
            }
        }
    }
    barrier();

    uint count = sum_before(steps[thread]) + steps[thread];
    if (first_bin + thread < bins) counts[block * bins + first_bin + thread] = count;
    if (count > 0u) atomicAdd(group_total, count);
    barrier();
    if (thread == 0u && atomicAdd(state.pairs, group_total) > ~group_total) state.pairs_wrapped = 1u;
}
