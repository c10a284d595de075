// Reads the last whole picture, which fills the top left of the canvas, at any size.
#ifndef CANVAS_GLSL
#define CANVAS_GLSL
#include "frame.glsl"

layout(binding = 1) uniform sampler2D canvas;
layout(std430, binding = 2) restrict readonly buffer Shown { uvec2 shown; };

// The buffer starts zeroed, and outlives a canvas that is replaced by a smaller one.
uvec2 picture_size() { return clamp(shown, uvec2(1u), frame.output_size); }

// `at` is in the picture's pixels. The clamp keeps out what an earlier, larger picture left beside it.
vec3 bilinear(vec2 at, vec2 size) {
    return textureLod(canvas, clamp(at, vec2(0.5), size - 0.5) / vec2(frame.output_size), 0.0).rgb;
}

// One pixel of the picture at the output size: itself at scale 1, and otherwise Catmull-Rom. The two
// middle texels of each axis share a bilinear tap, and the four corners, whose weights are under
// 0.6%, are left out. That makes 5 taps of 16.
vec3 output_pixel(uvec2 pixel) {
    if (picture_size() == frame.output_size) return texelFetch(canvas, ivec2(pixel), 0).rgb;
    vec2 size = vec2(picture_size());
    vec2 at = (vec2(pixel) + 0.5) * size / vec2(frame.output_size);
    vec2 first = floor(at - 0.5) + 0.5, t = at - first, s = 1.0 - t;
    vec2 before = -0.5 * t * s * s, after = -0.5 * t * t * s, inner = 1.0 - before - after;
    vec2 middle = first + t * (0.5 + t * (2.0 - 1.5 * t)) / inner;
    vec4 sum = inner.x * inner.y * vec4(bilinear(middle, size), 1.0);
    sum += before.x * inner.y * vec4(bilinear(vec2(first.x - 1.0, middle.y), size), 1.0);
    sum += after.x * inner.y * vec4(bilinear(vec2(first.x + 2.0, middle.y), size), 1.0);
    sum += inner.x * before.y * vec4(bilinear(vec2(middle.x, first.y - 1.0), size), 1.0);
    sum += inner.x * after.y * vec4(bilinear(vec2(middle.x, first.y + 2.0), size), 1.0);
    return sum.rgb / sum.a;
}

#endif
