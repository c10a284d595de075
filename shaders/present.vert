#version 450
// One triangle that covers the screen, turned as the surface is, so that the compositor need not turn it.
#include "frame.glsl"

layout(location = 0) out vec2 in_picture;  // in pixels of the output size

void main() {
    vec2 corner = vec2(gl_VertexIndex == 1 ? 3.0 : -1.0, gl_VertexIndex == 2 ? 3.0 : -1.0);
    in_picture = 0.5 * (corner + 1.0) * vec2(frame.output_size);
    if ((frame.quarter_turns & 1u) != 0u) corner = vec2(-corner.y, corner.x);  // clockwise, with y down
    if ((frame.quarter_turns & 2u) != 0u) corner = -corner;
    gl_Position = vec4(corner, 0.0, 1.0);
}
