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

// A falloff keeps 5 bits of its exponent, for 2^-27 up to 32, and 11 of its mantissa.
const uint LEAST_FALLOFF = 100u << 23;

uvec4 pack_footprint(Footprint f) {
    uvec2 code = min((max(floatBitsToUint(f.falloff), LEAST_FALLOFF) - LEAST_FALLOFF + 0x800u) >> 12, 0xffffu);
    return uvec4(floatBitsToUint(vec3(f.centre, f.shear)), code.x | code.y << 16);
}

Footprint unpack_footprint(uvec4 shape) {
    vec2 falloff = uintBitsToFloat((uvec2(shape.w & 0xffffu, shape.w >> 16) << 12) + LEAST_FALLOFF);
    return Footprint(uintBitsToFloat(shape.xy), uintBitsToFloat(shape.z), falloff);
}

// A paint is red, green, blue and log2(opacity) as half floats. To measure, its first word holds the
// depth or the splat's number instead.
uvec2 pack_paint(vec3 colour, float log2_opacity) {
    return uvec2(packHalf2x16(colour.rg), packHalf2x16(vec2(colour.b, log2_opacity)));
}

vec4 unpack_paint(uvec2 paint) { return vec4(unpackHalf2x16(paint.x), unpackHalf2x16(paint.y)); }

#endif
