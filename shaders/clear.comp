#version 450
// Zeroes a small buffer. A transfer would do the same, but changing engines costs more than a pass.
layout(local_size_x = 256) in;

layout(std430, binding = 1) restrict writeonly buffer Words { uint words[]; };

layout(push_constant) uniform Push { uint word_count; };

void main() {
    for (uint i = gl_GlobalInvocationID.x; i < word_count; i += gl_NumWorkGroups.x * gl_WorkGroupSize.x) words[i] = 0u;
}
