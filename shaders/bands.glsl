// How counting and filling share out the binning: a workgroup takes one block of consecutive sorted
// splats, and one band of whole rows of bins. Up to 2,048 x 2,048 pixels, one band is the whole screen.
#ifndef BANDS_GLSL
#define BANDS_GLSL
#include "bins.glsl"
#include "paged.glsl"

PAGED(5, readonly, uvec2, sorted, 8);

const uint BAND_BINS = 1024u;

uint block;
uvec2 splats;  // the block's first, and the one after its last
uvec2 rows;    // likewise the band's
uvec2 grid;
uvec3 format;
uint row_shift = 0u, row_phase = 0u;  // filling may take only every 2nd, 4th, 8th or 16th row of the band

// The nearest splats reach many bins, and so do the farthest, which are the sky. So blocks grow in
// length over the first eighth of them, and shrink over the last sixteenth. The slope is never
// below a twentieth, so rounding cannot make the result fall.
uint block_start(uint index) {
    uint count = drawn_splats(capacity);
    float t = float(index) / float(block_count), early = max(0.125 - t, 0.0), late = max(t - 0.9375, 0.0);
    float share = (t - 3.8 * (0.015625 - early * early) - 7.0 * late * late) / 0.91328125;
    return index == block_count ? count : uint(max(share, 0.0) * float(count));
}

// False when the number is past the last band of the last block.
bool choose_band(uint number) {
    grid = bin_grid();
    format = bounds_format();
    uint band = 0u, band_rows = grid.y;
    block = number;
    if (grid.x * grid.y > BAND_BINS) {
        band_rows = BAND_BINS / grid.x;
        band = block % divide_up(grid.y, band_rows);
        block /= divide_up(grid.y, band_rows);
    }
    rows = min(uvec2(band, band + 1u) * band_rows, grid.y);
    splats = uvec2(block_start(block), block_start(block + 1u));
    return block < block_count;
}

// Where the block's row of the table of counts reaches the band.
uint first_count() { return (block * grid.y + rows.x) * grid.x; }

// Its bounds and slot. Past the block's end, the last one's.
uvec2 sorted_splat(uint index) {
    uvec2 splat;
    index = min(index, splats.y - 1u);
    LOAD(splat, sorted, 8, index)
    return splat;
}

// The first bin of the band that these bounds reach, and how many they reach across and down.
uvec4 reach_of(uint bounds) {
    uvec4 bins = unpack_bounds(bounds, format) / steps_in_bin().xyxy;
    uvec2 first = uvec2(bins.x, max(bins.y, rows.x));
    first.y += (row_phase - first.y) & bits_below(row_shift);
    uvec2 end = min(bins.zw + 1u, uvec2(grid.x, rows.y)), size = max(end, first) - first;
    return uvec4(first, size.x, (size.y + bits_below(row_shift)) >> row_shift);
}

#endif
