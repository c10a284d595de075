#version 450
// One splat's premultiplied colour at a pixel, for the blender to lay over those behind it.
// Where it is too faint it writes zeros, which costs a tiled GPU less than a discard.
// It has no half-float variant: on an Adreno 740 the conversions outnumber what they save.
#include "constants.glsl"

layout(location = 0) in vec2 uv;
layout(location = 1) flat in vec4 paint;  // colour, and log2(opacity)
layout(location = 0) out vec4 layer;

void main() {
    float squared = dot(uv, uv), power = paint.w - squared;
    float alpha = power >= LOG2_CUTOFF ? min(exp2(power), 0.99) : 0.0;
    layer = vec4(paint.rgb * alpha, alpha);
    if (SHADING == SHADE_ELLIPSOIDS)
        layer = 0.99 * step(max(paint.w - 2.0, -3.0), power) * vec4(paint.rgb * exp2(-0.6 * squared), 1.0);
    if (SHADING == SHADE_COST) layer = vec4(1.0, 0.0, 0.0, 0.0);  // with no alpha, blending counts
}
