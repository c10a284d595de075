// The screen's grids. A bin is BIN pixels square and holds CELLS x CELLS cells. A splat's bounds are
// kept as the first and last cell on each axis, a byte each, in coarser steps on a very large screen.
#ifndef CELLS_GLSL
#define CELLS_GLSL
#include "constants.glsl"
#include "frame.glsl"

const uint CELL = BIN / CELLS;

uvec2 bin_grid() { return (frame.render_size + BIN - 1u) / BIN; }

uint bounds_shift() {
    uint last_cell = (max(frame.render_size.x, frame.render_size.y) - 1u) / CELL;
    return uint(findMSB(last_cell >> 8) + 1);
}

uint pack_bounds(uvec2 first_pixel, uvec2 last_pixel) {
    uvec4 steps = (uvec4(first_pixel, last_pixel) / CELL) >> bounds_shift();
    return steps.x | steps.y << 8 | steps.z << 16 | steps.w << 24;
}

// The first cell in xy, and the last in zw, which may lie past the screen's edge.
uvec4 unpack_bounds(uint bounds, uint shift) {
    uvec4 cells = ((uvec4(bounds) >> uvec4(0, 8, 16, 24)) & 0xffu) << shift;
    return cells + uvec4(0u, 0u, uvec2(bits_below(shift)));
}

// An entry of a bin's list: the splat's slot, above a bit for each row and each column of the bin's
// cells that its bounds reach.
const uint ENTRY_SHIFT = 2u * CELLS;

uint cell_bits(uvec4 cells_in_bin) {
    uvec2 bits = (uvec2(2u) << cells_in_bin.zw) - (uvec2(1u) << cells_in_bin.xy);
    return bits.x | bits.y << CELLS;
}

#endif
