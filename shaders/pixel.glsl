// Turns what blending gathered for a pixel (colour, and transmittance in w) into the frame's result.
#ifndef PIXEL_GLSL
#define PIXEL_GLSL
#include "constants.glsl"
#include "frame.glsl"
#include "ramp.glsl"

#ifdef DEPTH
layout(binding = 10, r32f) restrict writeonly uniform image2D canvas;
#else
layout(binding = 10, rgba8) restrict writeonly uniform image2D canvas;
#endif

void finish_pixel(uvec2 pixel, vec4 gathered) {
    if (SHADING == MEASURE_WEIGHTS || any(greaterThanEqual(pixel, frame.render_size))) return;
    vec3 result = gathered.rgb + gathered.w * BACKGROUND;
    if (SHADING == MEASURE_DEPTH) result = vec3(gathered.w < 0.5 ? gathered.r / (1.0 - gathered.w) : 0.0);
    if (SHADING == SHADE_OPACITY) result = gathered.rgb;
    // From 16 splats a tile to 2,048.
    if (SHADING == SHADE_COST) result = ramp((log2(gathered.r + 1.0) - 4.0) / 7.0);
    imageStore(canvas, ivec2(pixel), vec4(result, 1.0));
}

#endif
