// The per-frame block, as device/frame_block.py packs it. It is binding 0 of every shader that reads it.
#ifndef FRAME_GLSL
#define FRAME_GLSL

layout(std140, binding = 0) uniform FrameBlock {
    vec4 camera_from_world[3];  // rows
    vec4 lens;                  // fx, fy, cx, cy in pixels of the output size
    uvec2 output_size;
    uvec2 render_size;
    uvec2 mirror_size;
    uint quarter_turns;
    float near;
    vec4 overlay;               // frames a second, GPU milliseconds, render scale, unused
} frame;

// The workgroup's number in a dispatch that parts.folded() spread over two axes.
#define FOLDED_GROUP (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x)

#endif
