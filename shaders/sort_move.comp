#version 450
// Moves each block of sort items to its place by one digit, keeping their order within a value.
// Reads the histograms and sums. The last pass replaces the spent key with the splat's bounds.
//
// A team ranks its items with one shared word for each digit value: the high half counts, and the low
// half says who holds that value in this step. There is no subgroup operation, because sorts that rank
// by ballot are reported to corrupt keys on Adreno. The block is put in order in shared memory before
// it is written, so that neighbours write to neighbours.
#extension GL_EXT_control_flow_attributes : require
#define PREFIX_TYPE uvec2
#include "sort.glsl"
#include "prefix.glsl"

PAGED(4, readonly, uint, bounds, 4);
layout(std430, binding = 7) restrict readonly buffer Histograms { uint histograms[]; };
layout(std430, binding = 8) restrict readonly buffer Sums { uint sums[]; };
PAGED(9, writeonly, uvec2, moved, 8);

shared uint words[TEAMS * GROUP];  // first the teams' tallies, then the block's keys and slots in order
shared uint offsets[GROUP];        // from an item's place in the block to its place in the whole

// How many items have the digit `value`: in all blocks, and in those before this one.
uvec2 count_others(uint block, uint value) {
    uint total = 0u, earlier = 0u, rows = divide_up(block_count(), 256u);
    for (uint first = 0u; first < rows; first += 4u) {
        [[unroll]] for (uint i = 0u; i < 4u; i++) {
            uint count = first + i < rows ? sums[(sum_of_256(0u) + first + i) * GROUP + value] : 0u;
            total += count;
            earlier += first + i < block / 256u ? count : 0u;
        }
    }
    uint sixteens = block / 16u % 16u, ones = block % 16u;
    for (uint first = 1u; first <= max(sixteens, ones); first += 5u) {
        [[unroll]] for (uint i = 0u; i < 5u; i++) {
            earlier += first + i <= sixteens ? sums[(sum_of_16(block) - first - i) * GROUP + value] : 0u;
            earlier += first + i <= ones ? histograms[(block - first - i) * GROUP + value] : 0u;
        }
    }
    return uvec2(total, earlier);
}

void main() {
    uint block = FOLDED_GROUP, thread = gl_LocalInvocationID.x;
    if (block >= block_count()) return;
    if (SORT_PASS == 0u) {
        uint kept = 0u;
        [[unroll]] for (uint run = 0u; run < STEPS; run++) kept |= spans[min(block * STEPS + run, cluster_count - 1u)].y;
        if (kept == 0u) return;
    }
    uvec2 own[STEPS];
    load_block(block, own);
    [[unroll]] for (uint team = 0u; team < TEAMS; team++) words[team * GROUP + thread] = 0u;
    uvec2 others = count_others(block, thread);
    barrier();

    uint tallies = thread / TEAM * GROUP, bit = 1u << (thread % TEAM);
    [[unroll]] for (uint step = 0u; step < STEPS; step++) {
        bool present = own[step].x != NO_KEY;
        uint word = tallies + digit_of(own[step].x);
        if (present) atomicAdd(words[word], 0x10000u + bit);
        barrier();
        uint tally = words[word];
        barrier();
        if (present && (tally & (bit - 1u)) == 0u) atomicAdd(words[word], -(tally & 0xffffu));
        // The rank within the team rides in the key's spare byte.
        if (present) own[step].x |= ((tally >> 16) - uint(bitCount(tally & (0x10000u - bit)))) << 24;
    }
    barrier();

    uint count = 0u;
    [[unroll]] for (uint team = 0u; team < TEAMS; team++) count += words[team * GROUP + thread] >> 16;
    uvec2 totals, starts = sum_before(uvec2(count, others.x), totals);
    offsets[thread] = starts.y + others.y - starts.x;
    [[unroll]] for (uint team = 0u; team < TEAMS; team++) {
        uint tally = words[team * GROUP + thread];
        words[team * GROUP + thread] = starts.x;
        starts.x += tally >> 16;
    }
    barrier();

    uint places[STEPS];
    [[unroll]] for (uint step = 0u; step < STEPS; step++)
        places[step] = words[tallies + digit_of(own[step].x)] + (own[step].x >> 24);
    barrier();
    [[unroll]] for (uint step = 0u; step < STEPS; step++) {
        if (own[step].x != NO_KEY) {
            words[places[step]] = own[step].x & 0xffffffu;
            words[BLOCK + places[step]] = own[step].y;
        }
    }
    barrier();

    [[unroll]] for (uint step = 0u; step < STEPS; step++) {
        uint index = step * GROUP + thread;
        own[step] = uvec2(words[index], words[BLOCK + index]);
        places[step] = offsets[digit_of(own[step].x)] + index;
        if (SORT_PASS == 2u && index < totals.x) { LOAD(own[step].x, bounds, 4, own[step].y) }
    }
    [[unroll]] for (uint step = 0u; step < STEPS; step++)
        if (step * GROUP + thread < totals.x) { STORE(moved, 8, places[step], own[step]) }
}
