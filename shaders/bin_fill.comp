#version 450
// Writes the bins' lists. A workgroup takes one block of sorted splats and 256 bins, a thread to a bin.
// For 256 splats at a time, each row and each column of bins gets the set of splats that cross it.
// A bin's splats are those in both its sets, already in depth order, so no pair is ever sorted.
#extension GL_EXT_control_flow_attributes : require
#define STATE_ACCESS readonly
#include "bins.glsl"
#include "paged.glsl"

layout(local_size_x = 256) in;

PAGED(5, readonly, uvec2, sorted, 8);
layout(std430, binding = 6) restrict readonly buffer Places { uint places[]; };
layout(std430, binding = 7) restrict writeonly buffer Entries { uint entries[]; };

const uint LINES = GROUP + 3u;  // 256 consecutive bins span at most this many columns plus rows

shared uint crossers[GROUP_WORDS * LINES];
shared uvec2 splats[GROUP];

uint entry_of(uvec2 splat, uint shift, uvec2 first_cell) {
    ivec4 cells = ivec4(unpack_bounds(splat.x, shift)) - ivec4(first_cell.xyxy);
    return splat.y << ENTRY_SHIFT | cell_bits(uvec4(max(cells.xy, 0), min(cells.zw, int(CELLS) - 1)));
}

void main() {
    uvec2 grid = bin_grid();
    uint bins = grid.x * grid.y, bands = divide_up(bins, GROUP), thread = gl_LocalInvocationID.x;
    uint block = FOLDED_GROUP / bands, first_bin = FOLDED_GROUP % bands * GROUP;
    uvec2 range = block_splats(block);
    if (range.x == range.y || !frame_is_whole() || round_index >= rounds_needed()) return;

    uvec2 rows = uvec2(first_bin, min(first_bin + GROUP, bins) - 1u) / grid.x;
    uint lines = grid.x + rows.y - rows.x + 1u, shift = bounds_shift();
    bool has_bin = first_bin + thread < bins;
    uvec2 bin = uvec2((first_bin + thread) % grid.x, (first_bin + thread) / grid.x);
    // Places before this round's window wrap around, and so fail the same test as those after it.
    uint place = has_bin ? places[block * bins + first_bin + thread] - round_index * window_length() : 0u;

    uvec2 ahead;
    uint index = min(range.x + thread, range.y - 1u);
    LOAD(ahead, sorted, 8, index)
    for (uint first = range.x; first < range.y; first += GROUP) {
        uvec2 splat = ahead;
        index = min(first + GROUP + thread, range.y - 1u);
        LOAD(ahead, sorted, 8, index)
        uint own_word = thread / 32u * LINES;
        for (uint line = thread % 32u; line < lines; line += 32u) crossers[own_word + line] = 0u;
        splats[thread] = splat;
        barrier();

        uvec4 reach = unpack_bounds(splat.x, shift) / CELLS;
        uint top = max(reach.y, rows.x), bottom = min(reach.w, rows.y), bit = 1u << (thread % 32u);
        if (first + thread < range.y && top <= bottom) {
            for (uint x = reach.x; x <= min(reach.z, grid.x - 1u); x++) atomicOr(crossers[own_word + x], bit);
            for (uint y = top; y <= bottom; y++) atomicOr(crossers[own_word + grid.x + y - rows.x], bit);
        }
        barrier();

        if (has_bin) {
            uint sets[GROUP_WORDS];
            [[unroll]] for (uint word = 0u; word < GROUP_WORDS; word++)
                sets[word] = crossers[word * LINES + bin.x] & crossers[word * LINES + grid.x + bin.y - rows.x];
            [[unroll]] for (uint word = 0u; word < GROUP_WORDS; word++) {
                for (uint set = sets[word]; set != 0u; set &= set - 1u) {
                    uint entry = entry_of(splats[32u * word + uint(findLSB(set))], shift, bin * CELLS);
                    if (place < entry_capacity) entries[place] = entry;
                    place++;
                }
            }
        }
        barrier();
    }
}
