// The only thing that changes from frame to frame. device/frame_block.py says what each field means.
#pragma once

#include <stdint.h>

struct frame_block {
    float camera_from_world[3][4];
    float lens[4];
    uint32_t output_size[2];
    uint32_t render_size[2];
    uint32_t mirror_size[2];
    uint32_t quarter_turns;
    float near;
    float overlay[4];
};
