// A projected splat, as projection writes it and drawing reads it: a 16-byte shape and an 8-byte paint.
#ifndef FOOTPRINT_GLSL
#define FOOTPRINT_GLSL

// At `d` pixels from the centre, log2(alpha) = log2(opacity) - u * u - v * v, where
// u = falloff.x * (d.x - shear * d.y) and v = falloff.y * d.y. A sum of two squares cannot cancel,
// so long thin splats survive half floats, which the three terms of a conic would not.
struct Footprint {
    vec2 centre;
    float shear;
    vec2 falloff;
};

const float FALLOFF_STEPS = 2048.0;  // an octave, from 16 downwards

uvec4 pack_footprint(Footprint f) {
    uvec2 code = uvec2(clamp((4.0 - log2(f.falloff)) * FALLOFF_STEPS + 0.5, 0.0, 65535.0));
    return uvec4(floatBitsToUint(vec3(f.centre, f.shear)), code.x | code.y << 16);
}

Footprint unpack_footprint(uvec4 shape) {
    vec2 code = vec2(shape.w & 0xffffu, shape.w >> 16);
    return Footprint(uintBitsToFloat(shape.xy), uintBitsToFloat(shape.z), exp2(4.0 - code / FALLOFF_STEPS));
}

// A paint is red, green, blue and log2(opacity) as half floats. To measure, its first word holds the
// depth or the splat's number instead.
uvec2 pack_paint(vec3 colour, float log2_opacity) {
    return uvec2(packHalf2x16(colour.rg), packHalf2x16(vec2(colour.b, log2_opacity)));
}

vec4 unpack_paint(uvec2 paint) { return vec4(unpackHalf2x16(paint.x), unpackHalf2x16(paint.y)); }

#endif
