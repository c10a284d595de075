// The blending's work. A job is a stretch of one bin's list for the bin's tiles to blend. A long list is
// split into several jobs, whose partial images are joined afterwards, so that no bin holds up the frame.
#ifndef JOBS_GLSL
#define JOBS_GLSL
#include "bins.glsl"

#ifndef JOBS_ACCESS
#define JOBS_ACCESS readonly
#endif

const uint MOST_PARTIALS = 2048u;
const uint NO_PARTIAL = 0xffffffffu;

layout(std430, binding = 8) restrict JOBS_ACCESS buffer Jobs {
    uvec3 blend_groups;
    uint job_count;        // 0 when the frame cannot be whole
    uint partial_count;
    uint split_bin_count;
    uvec4 split_bins[MOST_PARTIALS / 2u];  // the bin, its first partial image, and how many it has
    uvec4 jobs[];                          // the bin, the first entry, the one after the last, and the partial image
};

ivec2 partial_origin(uint partial) { return ivec2(partial % 32u, partial / 32u) * int(BIN); }

#endif
