// One chunk of the packed scene, as studio/scene/pack.py lays it out, and a splat's colour from it.
#ifndef SPLAT_GLSL
#define SPLAT_GLSL
#include "constants.glsl"

struct Splat {
    vec3 position;
    vec3 scale;
    vec4 rotation;  // xyzw, of unit length
    float opacity;
    vec3 colour;    // 0.5 plus the constant band
    float sh_scale;
};

const uint SH_COUNT = (SH_DEGREE + 1u) * (SH_DEGREE + 1u) - 1u;  // a channel

layout(std430, binding = 7) restrict readonly buffer Geometry { uvec4 geometry[]; };
layout(std430, binding = 8) readonly buffer ShWords { uint sh_words[]; };
layout(std430, binding = 8) readonly buffer ShQuads { uvec4 sh_quads[]; };

// The real spherical harmonics of degrees 1 to 3, at a unit vector.
void sh_basis(vec3 d, out float basis[15]) {
    vec3 s = d * d;
    basis[0] = -0.48860251 * d.y;
    basis[1] = 0.48860251 * d.z;
    basis[2] = -0.48860251 * d.x;
    basis[3] = 1.09254843 * d.x * d.y;
    basis[4] = -1.09254843 * d.y * d.z;
    basis[5] = 0.94617470 * s.z - 0.31539157;
    basis[6] = -1.09254843 * d.x * d.z;
    basis[7] = 0.54627422 * (s.x - s.y);
    float ring = 0.45704580 - 2.28522900 * s.z;
    basis[8] = 0.59004359 * d.y * (s.y - 3.0 * s.x);
    basis[9] = 2.89061144 * d.x * d.y * d.z;
    basis[10] = ring * d.y;
    basis[11] = d.z * (1.86588166 * s.z - 1.11952900);
    basis[12] = ring * d.x;
    basis[13] = 1.44530572 * d.z * (s.x - s.y);
    basis[14] = 0.59004359 * d.x * (3.0 * s.y - s.x);
}

#ifdef FULL

Splat load_splat(uint index) {
    vec4 a = uintBitsToFloat(geometry[4u * index]);
    vec4 b = uintBitsToFloat(geometry[4u * index + 1u]);
    vec4 c = uintBitsToFloat(geometry[4u * index + 2u]);
    vec4 d = uintBitsToFloat(geometry[4u * index + 3u]);
    return Splat(a.xyz, b.xyz, c, a.w, d.rgb, 1.0);
}

vec3 sh_sum(uint index, float basis[15]) {
    vec3 sum = vec3(0.0);
    for (uint channel = 0u; channel < 3u; channel++)
        for (uint k = 0u; k < SH_COUNT; k++)
            sum[channel] += basis[k] * uintBitsToFloat(sh_words[(3u * index + channel) * SH_COUNT + k]);
    return sum;
}

#else

Splat load_splat(uint index) {
    uvec4 a = geometry[2u * index];
    uvec4 b = geometry[2u * index + 1u];
    vec3 log2_scale = vec3(unpackUnorm2x16(b.x), unpackUnorm2x16(b.y).x) * 64.0 - 40.0;
    // The quaternion is stored as its stereographic projection, which needs three numbers and no branch.
    vec3 p = vec3(unpackSnorm2x16(b.y).y, unpackSnorm2x16(b.z));
    float lift = 2.0 / (1.0 + dot(p, p));
    float root_opacity = float((a.w >> 16) & 1023u) / 1023.0;
    return Splat(
        uintBitsToFloat(a.xyz), exp2(log2_scale), vec4(p * lift, lift - 1.0), root_opacity * root_opacity,
        vec3(unpackHalf2x16(b.w), unpackHalf2x16(a.w).x), exp2(float(a.w >> 26) * 0.25 - 10.0));
}

// Byte `n` of a word as 1 + byte / 256, put straight into the mantissa: conversions run at a quarter rate.
float byte_fraction(uint word, uint n) {
    uint placed = n < 2u ? word << (15u - 8u * n) : word >> (8u * n - 15u);
    return uintBitsToFloat(0x3f800000u | (placed & 0x007f8000u));
}

vec3 sh_sum(uint index, float basis[15]) {
    uint words[12];
    if (SH_DEGREE == 3u) {
        [[unroll]] for (uint i = 0u; i < 3u; i++) {
            uvec4 quad = sh_quads[3u * index + i];
            [[unroll]] for (uint j = 0u; j < 4u; j++) words[4u * i + j] = quad[j];
        }
    } else if (SH_DEGREE == 2u) {
        [[unroll]] for (uint i = 0u; i < 6u; i++) words[i] = sh_words[6u * index + i];
    } else {
        // Nine bytes start anywhere in a word, and always end within the third.
        uint first = 9u * index / 4u, skip = 8u * (index & 3u);
        uvec3 raw = uvec3(sh_words[first], sh_words[first + 1u], sh_words[first + 2u]);
        uvec3 aligned = raw >> skip | (uvec3(raw.yz, 0u) << 1) << (31u - skip);
        [[unroll]] for (uint i = 0u; i < 3u; i++) words[i] = aligned[i];
    }
    vec3 sum = vec3(0.0);
    float basis_sum = 0.0;
    [[unroll]] for (uint k = 0u; k < 15u; k++) {
        if (k < SH_COUNT) {
            basis_sum += basis[k];
            [[unroll]] for (uint channel = 0u; channel < 3u; channel++) {
                uint n = channel * SH_COUNT + k;
                sum[channel] += basis[k] * byte_fraction(words[n / 4u], n % 4u);
            }
        }
    }
    return (sum - 1.5 * basis_sum) * (256.0 / 127.0);
}

#endif

vec3 splat_colour(Splat splat, uint index, vec3 direction) {
    if (SH_DEGREE == 0u) return max(splat.colour, 0.0);
    float basis[15];
    sh_basis(direction, basis);
    return max(splat.colour + splat.sh_scale * sh_sum(index, basis), 0.0);
}

#endif
