#version 450
// Moves each block of sort items to its place by one digit, keeping their order within a value.
// Reads the histograms and sums. The last pass replaces the spent key with the splat's bounds.
//
// A team ranks its items with one shared word for each digit value. A thread adds one to the count at
// its top, and its own bit below, so what a step added to the word says who holds that value. There is
// no subgroup operation, because sorts that rank by ballot are reported to corrupt keys on Adreno.
// The block is put in order in shared memory before it is written, so that neighbours write to neighbours.
#extension GL_EXT_control_flow_attributes : require
#include "sort.glsl"

PAGED(4, readonly, uint, bounds, 4);
layout(std430, binding = 7) restrict readonly buffer Histograms { uint histograms[]; };
layout(std430, binding = 8) restrict readonly buffer Sums { uint sums[]; };
PAGED(9, writeonly, uvec2, moved, 8);

const uint COUNT_SHIFT = 24u;

// First the teams' tallies; then the block's slots or keys in order, and each value's offset from there
// to the whole. One word more would leave room for two workgroups, not three, on an NVIDIA core.
shared uint words[TEAMS * GROUP];

// Where the block's first item with the digit `value` goes. Rows are read in bunches, also past the
// last that counts, because waiting for them one by one is slower.
uint first_place(uint block, uint value) {
    uint place = 0u, clan = block >> clan_shift, last_clan = (block_count() - 1u) >> clan_shift;
    for (uint first = 0u; first <= last_clan; first += 5u) {
        [[unroll]] for (uint i = 0u; i < 5u; i++) {
            uint row = first + i, back = row < clan ? 0u : 1u;  // only earlier clans' equal values go first
            uint count = sums[(first_clan_row + row) * GROUP + value - back];
            place += row <= last_clan && value >= back ? count : 0u;
        }
    }
    uint families = (block & bits_below(clan_shift)) / FAMILY, siblings = block % FAMILY, in_family = 0u;
    uvec2 from = uvec2(first_family_row + block / FAMILY - families, block - siblings) * GROUP + value;
    for (uint first = 0u; first < max(families, siblings); first += 5u) {
        [[unroll]] for (uint i = 0u; i < 5u; i++) {
            uint row = first + i, family = sums[from.x + row * GROUP], sibling = histograms[from.y + row * GROUP];
            place += row < families ? family : 0u;
            in_family += row < siblings ? sibling : 0u;
        }
    }
    return place + (in_family & 0xffffu);
}

void main() {
    uint block = FOLDED_GROUP, thread = gl_LocalInvocationID.x;
    if (block >= block_count()) return;
    uint last = histograms[block * GROUP + GROUP - 1u], size = (last >> 16) + (last & 0xffffu);
    if (sort_pass == 0u && size == 0u) return;
    uvec2 own[STEPS];
    load_block(block, own);
    [[unroll]] for (uint team = 0u; team < TEAMS; team++) words[team * GROUP + thread] = 0u;
    uint start = histograms[block * GROUP + thread] >> 16, offset = first_place(block, thread) - start;
    barrier();

    uint tallies = thread / TEAM * GROUP, bit = 1u << (thread % TEAM), before = 0u, places[STEPS];
    [[unroll]] for (uint step = 0u; step < STEPS; step++) {
        uint word = tallies + digit_of(own[step].x);
        if (own[step].x != NO_KEY) atomicAdd(words[word], 1u << COUNT_SHIFT | bit);
        barrier();
        places[step] = (before >> COUNT_SHIFT) + uint(bitCount((words[word] - before) & (bit - 1u)));
        if (step + 1u < STEPS) before = words[tallies + digit_of(own[step + 1u].x)];
        barrier();
    }

    [[unroll]] for (uint team = 0u; team < TEAMS; team++) {
        uint tally = words[team * GROUP + thread];
        words[team * GROUP + thread] = start;
        start += tally >> COUNT_SHIFT;
    }
    barrier();
    [[unroll]] for (uint step = 0u; step < STEPS; step++) {
        places[step] += words[tallies + digit_of(own[step].x)];
        if (own[step].x == NO_KEY) places[step] = BLOCK + GROUP + thread;  // never read
    }
    barrier();

    [[unroll]] for (uint step = 0u; step < STEPS; step++) words[places[step]] = own[step].y;
    words[BLOCK + thread] = offset;
    barrier();
    uint found[STEPS];
    [[unroll]] for (uint step = 0u; step < STEPS; step++) {
        own[step].y = words[min(step * GROUP + thread, size - 1u)];
        found[step] = 0u;
        if (sort_pass == 2u) { LOAD(found[step], bounds, 4, own[step].y) }
    }
    barrier();
    [[unroll]] for (uint step = 0u; step < STEPS; step++) words[places[step]] = own[step].x;
    barrier();
    [[unroll]] for (uint step = 0u; step < STEPS; step++) {
        uint index = step * GROUP + thread, key = words[index], place = words[BLOCK + digit_of(key)] + index;
        uvec2 item = uvec2(sort_pass == 2u ? found[step] : key, own[step].y);
        if (index < size) { STORE(moved, 8, place, item) }
    }
}
