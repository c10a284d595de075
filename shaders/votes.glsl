// Sums and votes among the threads of a tile. With SUBGROUP the workgroup is one subgroup; otherwise
// they go through shared memory. Every thread must call each function, with a tile_barrier() between calls.
#ifndef VOTES_GLSL
#define VOTES_GLSL

#ifdef SUBGROUP

const uint THREADS = gl_WorkGroupSize.x;

uint thread_index() { return gl_SubgroupInvocationID; }
void tile_barrier() { subgroupBarrier(); }

// For values below 16. Ballots beat subgroupExclusiveAdd, and tell the compiler that the total is uniform.
uint sum_before(uint value, out uint total) {
    uint sum = total = 0u;
    [[unroll]] for (uint bit = 0u; bit < 4u; bit++) {
        uvec4 ballot = subgroupBallot((value & 1u << bit) != 0u);
        sum += subgroupBallotExclusiveBitCount(ballot) << bit;
        total += subgroupBallotBitCount(ballot) << bit;
    }
    return sum;
}

uint votes_before(bool vote, out uint total) {
    uvec4 ballot = subgroupBallot(vote);
    total = subgroupBallotBitCount(ballot);
    return subgroupBallotExclusiveBitCount(ballot);
}

void start_votes() {}
uint union_of(uint bits) { return subgroupOr(bits); }

#else

#include "prefix.glsl"

shared uint ballot[3];  // two words of votes, and the union

uint thread_index() { return gl_LocalInvocationID.x; }
void tile_barrier() { barrier(); }

// Each of the two kinds of vote clears the other's words, so they must take turns, this one first.
uint votes_before(bool vote, out uint total) {
    uint thread = thread_index(), bit = 1u << (thread % 32u);
    if (vote) atomicOr(ballot[thread / 32u], bit);
    barrier();
    uvec2 words = uvec2(ballot[0], ballot[1]);
    if (thread == 0u) ballot[2] = 0u;
    total = uint(bitCount(words.x) + bitCount(words.y));
    words &= thread < 32u ? uvec2(bit - 1u, 0u) : uvec2(0xffffffffu, bit - 1u);
    return uint(bitCount(words.x) + bitCount(words.y));
}

void start_votes() {
    if (thread_index() < 2u) ballot[thread_index()] = 0u;
}

uint union_of(uint bits) {
    if (bits != 0u) atomicOr(ballot[2], bits);
    start_votes();
    barrier();
    return ballot[2];
}

#endif
#endif
