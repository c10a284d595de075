#version 450
// Cuts the bins' lists into jobs, and orders those by length so that the long ones start first.
// Reads where each list lies. It is one workgroup, and runs while the lists are filled.
#define STATE_ACCESS readonly
#define JOBS_ACCESS writeonly
#include "jobs.glsl"

layout(local_size_x = 256) in;

layout(std430, binding = 9) restrict readonly buffer Lists { uvec2 lists[]; };

const uint CLASSES = 32u;
const uint SHORTEST_PART = 512u;
const float SHARE_UNIT = 1073741824.0;

shared uint squared_shares, partials_taken, splits_taken;
shared uint classes[CLASSES];  // first how many jobs each has, then where its next one goes

// A part cannot stop where the one before it became opaque, so lists are split no more than they must be.
// But a scene seen from afar crowds into a few bins, and there into a few tiles. The lists' squared shares
// of all pairs add up to one over the number of bins that matter, and parts shrink as that number does.
uint part_length(uint bins) {
    if (SHADING >= MEASURE_DEPTH) return job_length();
    float crowding = float(squared_shares) / SHARE_UNIT * float(min(BUSY_BINS, bins / 4u));
    uint shortest = max(state.pairs / (MOST_PARTIALS / 2u) + 1u, SHORTEST_PART);
    return min(max(uint(float(job_length()) / pow(max(crowding, 1.0), 1.5)), shortest), job_length());
}

// Classes are a quarter of an octave wide, and the mean length starts the eleventh.
uint class_of(uint size, uint parts, uint bins) {
    float octaves = log2(float(size + 1u) / float(state.pairs / bins + 1u));
    return parts > 1u ? 0u : uint(clamp(10.0 - 4.0 * octaves, 0.0, float(CLASSES - 1u)));
}

void add_jobs(uint bin, uvec2 list, uint parts, uint job) {
    uint partial = NO_PARTIAL, each = list.y / parts;
    if (parts > 1u) {
        partial = atomicAdd(partials_taken, parts);
        split_bins[atomicAdd(splits_taken, 1u)] = uvec4(bin, partial, parts, 0u);
    }
    for (uint i = 0u; i < parts; i++) {
        uvec2 ends = uvec2(i, i + 1u);
        jobs[job + i] = uvec4(bin, list.x + ends * each + min(ends, list.y - parts * each), partial + i);
    }
}

void main() {
    uint thread = gl_LocalInvocationID.x, bins = lists_fit() ? bin_grid().x * bin_grid().y : 0u;
    if (thread == 0u) squared_shares = partials_taken = splits_taken = 0u;
    if (thread < CLASSES) classes[thread] = 0u;
    barrier();
    for (uint bin = thread; bin < bins; bin += GROUP) {
        float share = float(lists[bin].y) / float(max(state.pairs, 1u));
        atomicAdd(squared_shares, uint(share * share * SHARE_UNIT));
    }
    barrier();

    uint longest = part_length(bins);
    for (uint bin = thread; bin < bins; bin += GROUP) {
        uint parts = max(divide_up(lists[bin].y, longest), 1u);
        atomicAdd(classes[class_of(lists[bin].y, parts, bins)], parts);
    }
    barrier();
    uint earlier = 0u;
    for (uint i = 0u; i < thread && thread <= CLASSES; i++) earlier += classes[i];
    barrier();
    if (thread < CLASSES) classes[thread] = earlier;
    barrier();
    for (uint bin = thread; bin < bins; bin += GROUP) {
        uint parts = max(divide_up(lists[bin].y, longest), 1u);
        add_jobs(bin, lists[bin], parts, atomicAdd(classes[class_of(lists[bin].y, parts, bins)], parts));
    }
    barrier();

    if (thread != CLASSES) return;
    uint count = partials_taken <= partial_capacity ? earlier : 0u;
    blend_groups = uvec3(BIN * BIN / (TILE_WIDTH * TILE_HEIGHT), min(count, group_limit), divide_up(count, group_limit));
    job_count = count;
    partial_count = partials_taken;
    split_bin_count = count > 0u ? splits_taken : 0u;
}
