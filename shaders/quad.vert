#version 450
// Two triangles around each splat, farthest first. Reads the sorted list, the shapes and the paints.
//
// In a footprint's (u, v) the splat is a disc, whose radius follows from its opacity. Every square
// around that disc covers the same area of the screen, so the quad needs no eigenvectors.
#define STATE_ACCESS readonly
#include "footprint.glsl"
#include "frame.glsl"
#include "paged.glsl"
#include "state.glsl"

PAGED(2, readonly, uvec4, shapes, 16);
PAGED(3, readonly, uvec2, paints, 8);
PAGED(5, readonly, uvec2, sorted, 8);

layout(location = 0) out vec2 uv;
layout(location = 1) flat out vec4 paint;

void main() {
    uint place = state.visible - 1u - uint(gl_VertexIndex) / 6u, vertex = uint(gl_VertexIndex) % 6u;
    vec2 corner = vec2(uvec2(0x32u, 0x2cu) >> vertex & 1u);
    uvec2 item, packed_paint;
    uvec4 shape;
    LOAD(item, sorted, 8, place)
    LOAD(shape, shapes, 16, item.y)
    LOAD(packed_paint, paints, 8, item.y)
    Footprint f = unpack_footprint(shape);
    paint = unpack_paint(packed_paint);

    vec2 half_sides = sqrt(max(paint.w - LOG2_CUTOFF, 0.0)) / f.falloff;
    vec2 d = (2.0 * corner - 1.0) * half_sides;
    d.x += f.shear * d.y;
    // A splat that lies mostly off the picture is drawn as the part of its box that is on it. That spares
    // the canvas beyond a reduced render size, and the clipper vertices a million pixels away.
    vec2 reach = vec2(length(vec2(half_sides.x, f.shear * half_sides.y)), half_sides.y);
    vec2 low = max(f.centre - reach, 0.0), high = min(f.centre + reach, vec2(frame.render_size));
    bool boxed = (high.x - low.x) * (high.y - low.y) < 3.9 * half_sides.x * half_sides.y;
    vec2 position = boxed ? mix(low, high, corner) : f.centre + d;
    // Rasterisers snap vertices, some to sixteenths of a pixel. Snapping first keeps uv true.
    position = round(position * 16.0) / 16.0;
    d = position - f.centre;
    uv = f.falloff * vec2(d.x - f.shear * d.y, d.y);
    gl_Position = vec4(2.0 * position / vec2(frame.output_size) - 1.0, 0.0, 1.0);
}
