// The camera that gestures move: flying through the scene, or turning it as a model.
#pragma once

#include "gestures.h"
#include "vector.h"

// As device/navigation.py packs it.
struct navigation {
    uint32_t orbit;
    float speed;
    float scene_size;
    vec3 pivot;
    vec3 up; // zero when the scene has no known up
    uint32_t sensor;
    float target_fps;
    uint32_t overlay;
};

struct camera {
    vec3 right, down, forward, eye; // in the world
    float zoom;                     // multiplies the focal length
    vec3 glide;                     // what taps asked for and is still to be moved, along the camera's own axes
    float gliding;                  // seconds since the last tap
};

// `focal` is the focal length, zoom included, in heights of the picture. Each returns whether it moved.
bool camera_follow(struct camera *, const struct navigation *, const struct gesture *, float focal);
bool camera_glide(struct camera *, float seconds);

// Turns on the spot by radians to the left and upwards.
void camera_look_around(struct camera *, const struct navigation *, float left, float upwards);
