#version 450
// Lays what the quads drew over the background, on the canvas. A draw clears its target, so it cannot
// have the canvas itself, which must keep the last whole picture when this one is not whole.
#define STATE_ACCESS readonly
#include "pixel.glsl"
#include "state.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

layout(binding = 11) uniform sampler2D layer;

layout(push_constant) uniform Push { uint capacity; };

void main() {
    if (state.visible > capacity) return;
    uvec2 stride = gl_NumWorkGroups.xy * gl_WorkGroupSize.xy;
    for (uint y = gl_GlobalInvocationID.y; y < frame.render_size.y; y += stride.y) {
        for (uint x = gl_GlobalInvocationID.x; x < frame.render_size.x; x += stride.x) {
            vec4 drawn = texelFetch(layer, ivec2(x, y), 0);
            finish_pixel(uvec2(x, y), vec4(drawn.rgb, 1.0 - drawn.a));
        }
    }
}
