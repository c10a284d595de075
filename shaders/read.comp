#version 450
// Reads the canvas, and writes the picture at the output size, as the screen would show it.
// The dispatch may be smaller than the picture, where the device limits the number of groups.
#include "canvas.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 3, rgba8) restrict writeonly uniform image2D pixels;

void main() {
    uvec2 stride = gl_NumWorkGroups.xy * gl_WorkGroupSize.xy;
    for (uint y = gl_GlobalInvocationID.y; y < frame.output_size.y; y += stride.y)
        for (uint x = gl_GlobalInvocationID.x; x < frame.output_size.x; x += stride.x)
            imageStore(pixels, ivec2(x, y), vec4(output_pixel(uvec2(x, y)), 1.0));
}
