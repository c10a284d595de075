// The false colours of depth and cost: dark blue through red to pale yellow, getting lighter all the way.
#ifndef RAMP_GLSL
#define RAMP_GLSL

vec3 ramp(float t) {
    vec3 colour = mix(vec3(0.02, 0.02, 0.18), vec3(0.50, 0.10, 0.50), clamp(3.0 * t, 0.0, 1.0));
    colour = mix(colour, vec3(0.95, 0.40, 0.15), clamp(3.0 * t - 1.0, 0.0, 1.0));
    return mix(colour, vec3(1.0, 0.98, 0.70), clamp(3.0 * t - 2.0, 0.0, 1.0));
}

#endif
