#version 450
// Gives each bin's list its place, and turns the blocks' counts into the places where they start in it.
// A workgroup takes 8 bins, and 32 threads share the blocks of each.
#extension GL_EXT_control_flow_attributes : require
#include "bins.glsl"

layout(local_size_x = 256) in;

layout(std430, binding = 6) restrict buffer Counts { uint counts[]; };
layout(std430, binding = 9) restrict writeonly buffer Lists { uvec2 lists[]; };  // first entry, and length

const uint BINS_AT_ONCE = 8u;
const uint SHARES = GROUP / BINS_AT_ONCE;
const uint SHARE_LENGTH = MOST_BLOCKS / SHARES;
// The array has a fixed length, so that every index is a constant and it stays in registers.
#define EACH_HELD(i) [[unroll]] for (uint i = 0u; i < 32u; i++) if (i < SHARE_LENGTH)

shared uint share_sums[GROUP];
shared uint list_starts[BINS_AT_ONCE];

void main() {
    uint bins = bin_grid().x * bin_grid().y, thread = gl_LocalInvocationID.x;
    if (FOLDED_GROUP * BINS_AT_ONCE >= bins || !lists_fit()) return;
    uint column = thread % BINS_AT_ONCE, share = thread / BINS_AT_ONCE;
    uint bin = FOLDED_GROUP * BINS_AT_ONCE + column;
    uint blocks = bin < bins ? block_count : 0u;

    uint held[32], sum = 0u;
    EACH_HELD(i) {
        uint block = share * SHARE_LENGTH + i;
        held[i] = counts[min(block, block_count - 1u) * bins + min(bin, bins - 1u)];
    }
    EACH_HELD(i) {
        held[i] *= uint(share * SHARE_LENGTH + i < blocks);
        sum += held[i];
    }
    share_sums[thread] = sum;
    barrier();

    uint place = 0u;
    [[unroll]] for (uint i = 0u; i < SHARES - 1u; i++) place += i < share ? share_sums[i * BINS_AT_ONCE + column] : 0u;
    bool has_total = share == SHARES - 1u && bin < bins;
    uint size = place + sum;
    if (has_total) list_starts[column] = atomicAdd(state.pairs_placed, size);
    barrier();

    place += list_starts[column];
    EACH_HELD(i) {
        uint block = share * SHARE_LENGTH + i;
        if (block < blocks) counts[block * bins + bin] = place;
        place += held[i];
    }
    if (has_total) lists[bin] = uvec2(list_starts[column], size);
}
