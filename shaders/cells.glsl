// The screen's grids, and how a splat's place on them is stored.
//
// A bin is BIN pixels square and holds CELLS x CELLS cells. A splat's bounds are its first and last
// column of cells, and its first and last row of half cells, because tiles may be half a cell high.
#ifndef CELLS_GLSL
#define CELLS_GLSL
#include "constants.glsl"
#include "frame.glsl"

const uint CELL = BIN / CELLS;

uvec2 steps_in_bin() { return uvec2(CELLS, 2u * CELLS); }
uvec2 bin_grid() { return (frame.render_size + BIN - 1u) / BIN; }

// A corner of the bounds has 16 bits. Returns how many go to x, and in yz how many low bits each axis
// must drop on a screen too large for them.
uvec3 bounds_format() {
    ivec2 needed = findMSB((frame.render_size - 1u) / (BIN / steps_in_bin())) + 1;
    int x_bits = min(needed.x, max(16 - needed.y, 8));
    return uvec3(x_bits, max(needed - ivec2(x_bits, 16 - x_bits), 0));
}

uint pack_bounds(uvec2 first_pixel, uvec2 last_pixel) {
    uvec3 format = bounds_format();
    uvec4 steps = (uvec4(first_pixel, last_pixel) / (BIN / steps_in_bin()).xyxy) >> format.yzyz;
    uvec2 corners = steps.xz | steps.yw << format.x;
    return corners.x | corners.y << 16;
}

// The first steps in xy, and the last in zw, which may lie past the screen's edge.
uvec4 unpack_bounds(uint bounds, uvec3 format) {
    uvec2 corners = uvec2(bounds & 0xffffu, bounds >> 16);
    uvec4 steps = uvec4(corners & bits_below(format.x), corners >> format.x).xzyw << format.yzyz;
    return steps | uvec4(0u, 0u, bits_below(format.y), bits_below(format.z));
}

// An entry of a bin's list is the splat's slot, above a bit for each column and row of cells that it
// reaches. With HALF_CELLS two more say whether it reaches the top of its first row, and the bottom of its last.
const uint ENTRY_SHIFT = 2u * CELLS + (HALF_CELLS ? 2u : 0u);
const uint REACHES_TOP = 1u << (2u * CELLS);
const uint REACHES_BOTTOM = 2u << (2u * CELLS);

uint cell_bits(uvec4 cells) {
    uvec2 bits = (uvec2(2u) << cells.zw) - (uvec2(1u) << cells.xy);
    return bits.x | bits.y << CELLS;
}

uint make_entry(uint slot, uvec4 bounds, uvec2 bin) {
    ivec4 relative = ivec4(bounds - (bin * steps_in_bin()).xyxy);
    uvec4 steps = uvec4(max(relative.xy, 0), min(relative.zw, ivec2(steps_in_bin()) - 1));
    uint halves = HALF_CELLS ? (~steps.y & 1u) * REACHES_TOP | (steps.w & 1u) * REACHES_BOTTOM : 0u;
    return slot << ENTRY_SHIFT | halves | cell_bits(steps >> uvec4(0u, 1u, 0u, 1u));
}

// An entry reaches a tile when it has all the bits of x, and any of y.
uvec2 entry_test(uvec2 tile_in_bin) {
    uvec2 cell = tile_in_bin / CELL;
    uint own = cell_bits(cell.xyxy), row = 1u << (CELLS + cell.y), rows = bits_below(CELLS) << CELLS;
    if (!HALF_CELLS) return uvec2(own);
    bool is_top = tile_in_bin.y % CELL < CELL / 2u;
    return uvec2(own, is_top ? REACHES_TOP | (row >> 1 & rows) : REACHES_BOTTOM | (row << 1 & rows));
}

bool reaches(uint entry, uvec2 test) {
    bool in_cell = (~entry & test.x) == 0u, in_half = !HALF_CELLS || (entry & test.y) != 0u;
    return in_cell && in_half;
}

#endif
