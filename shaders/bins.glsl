// What the binning, blending and finishing shaders share.
//
// Each bin gets a list of the splats that reach it, nearest first, in the `entries` buffer. When the
// lists do not fit the largest binding, they are filled and blended in rounds, a window of them at a time.
#ifndef BINS_GLSL
#define BINS_GLSL
#include "cells.glsl"
#include "state.glsl"

layout(push_constant) uniform Push {
    uint capacity;
    uint capacity_limit;
    uint entry_capacity;
    uint entry_limit;      // what entry_capacity can grow to
    uint round_count;
    uint round_index;
    uint block_count;      // blocks of consecutive sorted splats, each binned by its own workgroups
    uint unsplit_length;
    uint partial_capacity;
    uint group_limit;      // along one axis of a dispatch
};

// No job of jobs.glsl is longer than job_length().
uint least_job_length() { return state.pairs / 64u + 1u; }
uint job_length() { return min(max(least_job_length(), unsplit_length), entry_limit / 2u); }

// A job belongs to the round in whose window it starts, so a window leaves room for one more job.
uint window_length() { return state.pairs <= entry_capacity ? entry_capacity : entry_limit - job_length(); }

uint rounds_needed() {
    if (state.pairs_wrapped != 0u || least_job_length() > entry_limit / 2u) return 0xffffffffu;
    return state.pairs <= entry_limit ? 1u : (state.pairs - 1u) / window_length() + 1u;
}

bool lists_fit() {
    return state.visible <= capacity && min(state.pairs, entry_limit) <= entry_capacity && rounds_needed() <= round_count;
}

uvec2 bin_origin(uint bin) { return uvec2(bin % bin_grid().x, bin / bin_grid().x) * BIN; }

#endif
