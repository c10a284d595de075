// The little geometry that the touch camera needs.
#pragma once

#include <stdbool.h>

typedef struct {
    float x, y, z;
} vec3;

// False for NaN, so it also vets what arrives over the socket.
static inline bool between(float value, float low, float high) { return value >= low && value <= high; }

static inline float clamp(float value, float low, float high) {
    return value > high ? high : value > low ? value : low;
}

static inline vec3 add(vec3 a, vec3 b) { return (vec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline vec3 times(vec3 a, float k) { return (vec3){a.x * k, a.y * k, a.z * k}; }
static inline vec3 minus(vec3 a, vec3 b) { return add(a, times(b, -1)); }
static inline float dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline float length(vec3 a) { return __builtin_sqrtf(dot(a, a)); }
static inline vec3 unit(vec3 a) { return times(a, 1 / length(a)); }

static inline vec3 cross(vec3 a, vec3 b) {
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// A unit quaternion.
typedef struct {
    vec3 axis; // times the sine of half the angle
    float w;
} rotation;

// Anticlockwise, seen from the tip of the unit vector `axis`.
static inline rotation about(vec3 axis, float radians) {
    return (rotation){times(axis, __builtin_sinf(radians / 2)), __builtin_cosf(radians / 2)};
}

static inline vec3 rotated(rotation r, vec3 v) {
    vec3 twice = times(cross(r.axis, v), 2);
    return add(add(v, times(twice, r.w)), cross(r.axis, twice));
}
