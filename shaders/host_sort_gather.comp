#version 450
// Reads the slots that the host put in order, and writes each with its bounds, as the GPU's sort does.
#define STATE_ACCESS readonly
#include "frame.glsl"
#include "paged.glsl"
#include "state.glsl"

layout(local_size_x = 256) in;

PAGED(4, readonly, uint, bounds, 4);
layout(std430, binding = 7) restrict readonly buffer Slots { uint slots[]; };
PAGED(9, writeonly, uvec2, sorted, 8);

layout(push_constant) uniform Push { uint capacity; };

void main() {
    uint place = FOLDED_GROUP * GROUP + gl_LocalInvocationID.x;
    if (place >= drawn_splats(capacity)) return;
    uvec2 item = uvec2(0u, slots[place]);
    LOAD(item.x, bounds, 4, item.y)
    STORE(sorted, 8, place, item)
}
