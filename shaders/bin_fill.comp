#version 450
// Writes the bins' lists. A workgroup numbers its block's (splat, bin) pairs in depth order and takes
// them a thread each, however large or crowded the splats are. The set of threads that hold a pair for
// the same bin ranks them. So no pair is ever sorted, and each reaches memory only once.
#extension GL_EXT_control_flow_attributes : require
#define STATE_ACCESS readonly

layout(local_size_x = 128) in;

#include "bands.glsl"
#include "prefix.glsl"

layout(std430, binding = 6) restrict readonly buffer Places { uint places[]; };
layout(std430, binding = 7) restrict writeonly buffer Entries { uint entries[]; };
layout(std430, binding = 12) restrict readonly buffer Shares { uint shares[]; };

const uint EACH = 4u;  // splats that a thread brings to a batch
const uint BATCH = EACH * THREADS;

shared uint next_places[BAND_BINS];
// A bin's holders are those in both of two sets, one for each half of its number: a set for every bin
// would leave room for few workgroups. A word holds 32 threads of a set.
const uint WORDS = THREADS / 32u;
shared uint holders[WORDS][64];
shared uint first_pairs[BATCH];

// A pair's entry, and its bin's number in the band.
uvec2 make_pair(uint pair, uint first_splat) {
    uint found = 0u;
    [[unroll]] for (uint stride = BATCH / 2u; stride > 0u; stride /= 2u)
        found += first_pairs[found + stride] <= pair ? stride : 0u;
    uvec2 splat = sorted_splat(first_splat + found);
    uvec4 reach = reach_of(splat.x);
    uint nth = pair - first_pairs[found], row = uint((float(nth) + 0.5) / float(reach.z));
    uvec2 bin = reach.xy + uvec2(nth - row * reach.z, row << row_shift);
    return uvec2(make_entry(splat.y, unpack_bounds(splat.x, format), bin), (bin.y - rows.x) * grid.x + bin.x);
}

void clear_holders() {
    uint word = gl_LocalInvocationID.x / 32u, set = gl_LocalInvocationID.x % 32u;
    holders[word][set] = holders[word][32u + set] = 0u;
}

void add_entry(bool present, uint entry, uint bin) {
    uint thread = gl_LocalInvocationID.x, own_word = thread / 32u, bit = 1u << (thread % 32u);
    uvec2 sets = uvec2(bin % 32u, 32u + (bin ^ bin / 32u) % 32u);
    if (present) {
        atomicOr(holders[own_word][sets.x], bit);
        atomicOr(holders[own_word][sets.y], bit);
    }
    barrier();
    uint place = next_places[bin], later = 0u;
    [[unroll]] for (uint word = 0u; word < WORDS; word++) {
        uint set = holders[word][sets.x] & holders[word][sets.y];
        uint before = word < own_word ? 0xffffffffu : word == own_word ? bit - 1u : 0u;
        place += uint(bitCount(set & before));
        later |= set & ~(word == own_word ? before | bit : before);
    }
    barrier();
    clear_holders();
    if (present && later == 0u) next_places[bin] = place + 1u;
    if (present && place < entry_capacity) entries[place] = entry;
    barrier();
}

void fill() {
    uint thread = gl_LocalInvocationID.x, last_bin = (rows.y - rows.x) * grid.x - 1u;
    uvec2 ahead[EACH];
    [[unroll]] for (uint i = 0u; i < EACH; i++) ahead[i] = sorted_splat(splats.x + EACH * thread + i);
    // Places before this round's window wrap around, and so fail the same test as those after it.
    uint window_start = round_index * window_length();
    [[unroll]] for (uint i = 0u; i < BAND_BINS / THREADS; i++) {
        uint bin = i * THREADS + thread;
        next_places[bin] = places[first_count() + min(bin, last_bin)] - window_start;
    }

    for (uint first = splats.x; first < splats.y; first += BATCH) {
        uint before[EACH], own_pairs = 0u, pair_count;
        [[unroll]] for (uint i = 0u; i < EACH; i++) {
            uint index = first + EACH * thread + i;
            uvec4 reach = reach_of(ahead[i].x);
            before[i] = own_pairs;
            own_pairs += index < splats.y ? reach.z * reach.w : 0u;
            ahead[i] = sorted_splat(index + BATCH);
        }
        uint start = sum_before(own_pairs, pair_count);
        [[unroll]] for (uint i = 0u; i < EACH; i++) first_pairs[EACH * thread + i] = start + before[i];
        barrier();

        // Two at a time, because finding a pair is a long chain of loads.
        for (uint first_pair = 0u; first_pair < pair_count; first_pair += 2u * THREADS) {
            uvec2 numbers = first_pair + thread + uvec2(0u, THREADS);
            uvec2 one = make_pair(min(numbers.x, pair_count - 1u), first);
            uvec2 other = make_pair(min(numbers.y, pair_count - 1u), first);
            add_entry(numbers.x < pair_count, one.x, one.y);
            if (first_pair + THREADS < pair_count) add_entry(numbers.y < pair_count, other.x, other.y);
        }
    }
}

void main() {
    if (FOLDED_GROUP >= state.shares || !lists_fit() || round_index >= rounds_needed()) return;
    clear_holders();
    for (uint index = FOLDED_GROUP; index < state.shares; index += gl_NumWorkGroups.x * gl_NumWorkGroups.y) {
        uint share = shares[index];
        choose_band(share >> 8);
        row_shift = (share >> 4) & 15u;
        row_phase = share & 15u;
        fill();
        barrier();
    }
}
