// Votes among the threads of a tile. With SUBGROUP the workgroup is one subgroup; otherwise votes go
// through shared memory. Every thread must call each function.
#ifndef VOTES_GLSL
#define VOTES_GLSL

const uint THREADS = gl_WorkGroupSize.x;
const uint BALLOTS = 8u;  // the most that one call of count_votes() takes

#ifdef SUBGROUP

uint thread_index() { return gl_SubgroupInvocationID; }
void start_votes() {}
void tile_barrier() { subgroupBarrier(); }

// For each of `count` ballots in turn, how many yes votes come before this thread's. Returns them all.
uint count_votes(uint count, bool votes[BALLOTS], out uint ranks[BALLOTS]) {
    uint total = 0u;
    [[unroll]] for (uint i = 0u; i < BALLOTS; i++) {
        if (i >= count) break;
        uvec4 ballot = subgroupBallot(votes[i]);
        ranks[i] = total + subgroupBallotExclusiveBitCount(ballot);
        total += subgroupBallotBitCount(ballot);
    }
    return total;
}

uint union_of(uint bits) { return subgroupOr(bits); }

#else

const uint VOTE_WORDS = (THREADS + 31u) / 32u;
shared uint vote_words[BALLOTS * VOTE_WORDS];

uint thread_index() { return gl_LocalInvocationID.x; }
void tile_barrier() { barrier(); }

void start_votes() {
    if (thread_index() < BALLOTS * VOTE_WORDS) vote_words[thread_index()] = 0u;
    barrier();
}

void end_votes() {
    barrier();
    start_votes();
}

uint count_votes(uint count, bool votes[BALLOTS], out uint ranks[BALLOTS]) {
    uint own_word = thread_index() / 32u, bit = 1u << (thread_index() % 32u), total = 0u;
    [[unroll]] for (uint i = 0u; i < BALLOTS; i++)
        if (i < count && votes[i]) atomicOr(vote_words[i * VOTE_WORDS + own_word], bit);
    barrier();
    [[unroll]] for (uint i = 0u; i < BALLOTS; i++) {
        if (i >= count) break;
        [[unroll]] for (uint word = 0u; word < VOTE_WORDS; word++) {
            uint ballot = vote_words[i * VOTE_WORDS + word];
            if (word == own_word) ranks[i] = total + uint(bitCount(ballot & (bit - 1u)));
            total += uint(bitCount(ballot));
        }
    }
    end_votes();
    return total;
}

uint union_of(uint bits) {
    if (bits != 0u) atomicOr(vote_words[0], bits);
    barrier();
    bits = vote_words[0];
    end_votes();
    return bits;
}

#endif
#endif
