// The specialisation constants of every splat shader. The ids are the order of the fields of
// studio/render/constants.py, which also explains them.
#ifndef CONSTANTS_GLSL
#define CONSTANTS_GLSL

layout(constant_id = 0) const uint PAGE_SHIFT = 27u;
layout(constant_id = 1) const uint PAGES_16 = 1u;
layout(constant_id = 2) const uint PAGES_8 = 1u;
layout(constant_id = 3) const uint PAGES_4 = 1u;
layout(constant_id = 4) const uint WEIGHT_PAGES = 1u;
layout(constant_id = 5) const uint SHADING = 0u;
layout(constant_id = 6) const bool ANTIALIASED = false;
layout(constant_id = 7) const float LOG2_CUTOFF = -8.0;
layout(constant_id = 8) const float BACKGROUND = 0.0;
layout(constant_id = 9) const float STOP = 0.004;
layout(constant_id = 10) const uint CELLS = 4u;
layout(constant_id = 11) const uint TILE_WIDTH = 16u;
layout(constant_id = 12) const uint TILE_HEIGHT = 8u;
// 13 is the blend's workgroup size.
layout(constant_id = 14) const uint ROWS = 2u;
layout(constant_id = 15) const bool HALF_CELLS = false;
layout(constant_id = 16) const bool FITTED_CURVE = false;
layout(constant_id = 17) const uint BUSY_BINS = 32u;
layout(constant_id = 18) const uint MOST_BLOCKS = 512u;
layout(constant_id = 19) const uint SH_DEGREE = 3u;

const uint SHADE_COLOUR = 0u;
const uint SHADE_DEPTH = 1u;
const uint SHADE_OPACITY = 2u;
const uint SHADE_CENTRES = 3u;
const uint SHADE_ELLIPSOIDS = 4u;
const uint SHADE_COST = 5u;
const uint MEASURE_DEPTH = 6u;
const uint MEASURE_WEIGHTS = 7u;

const uint BIN = 64u;     // a bin's side in pixels
const uint GROUP = 256u;  // threads in a workgroup, splats in a cluster, and values of a sort digit
const uint GROUP_WORDS = GROUP / 32u;

uint divide_up(uint a, uint b) { return (a + b - 1u) / b; }
uint bits_below(uint n) { return (1u << n) - 1u; }

#endif
