#version 450
// Writes the bins' lists. A workgroup numbers its block's (splat, bin) pairs in depth order and takes
// them a thread each, however large or crowded the splats are. Each bin has a set of the threads that
// hold a pair for it, which ranks them. So no pair is ever sorted, and each reaches memory only once.
#extension GL_EXT_control_flow_attributes : require
#define STATE_ACCESS readonly

layout(local_size_x = 128) in;

#include "bands.glsl"
#include "prefix.glsl"

layout(std430, binding = 6) restrict readonly buffer Places { uint places[]; };
layout(std430, binding = 7) restrict writeonly buffer Entries { uint entries[]; };

const uint EACH = 4u;  // splats that a thread brings to a batch
const uint BATCH = EACH * THREADS;

shared uint next_places[BAND_BINS];
shared uint holders[THREADS / 32u * BAND_BINS];
shared uvec2 batch[BATCH];
shared uint first_pairs[BATCH];

// A pair's entry, and its bin's number in the band.
uvec2 make_pair(uint pair) {
    uint found = 0u;
    [[unroll]] for (uint stride = BATCH / 2u; stride > 0u; stride /= 2u)
        found += first_pairs[found + stride] <= pair ? stride : 0u;
    uvec2 splat = batch[found];
    uvec4 cells = unpack_bounds(splat.x, shift), reach = reach_of(cells);
    uint nth = pair - first_pairs[found], row = uint((float(nth) + 0.5) / float(reach.z));
    uvec2 bin = reach.xy + uvec2(nth - row * reach.z, row);
    ivec4 in_bin = ivec4(cells - (bin * CELLS).xyxy);
    uint reached = cell_bits(uvec4(max(in_bin.xy, 0), min(in_bin.zw, int(CELLS) - 1)));
    return uvec2(splat.y << ENTRY_SHIFT | reached, (bin.y - rows.x) * grid.x + bin.x);
}

void add_entry(bool present, uint entry, uint bin) {
    uint own_word = gl_LocalInvocationID.x / 32u, bit = 1u << (gl_LocalInvocationID.x % 32u);
    if (present) atomicXor(holders[own_word * BAND_BINS + bin], bit);
    barrier();
    uint place = next_places[bin], later = 0u;
    [[unroll]] for (uint word = 0u; word < THREADS / 32u; word++) {
        uint set = holders[word * BAND_BINS + bin];
        uint before = word < own_word ? 0xffffffffu : word == own_word ? bit - 1u : 0u;
        place += uint(bitCount(set & before));
        later |= set & ~(word == own_word ? before | bit : before);
    }
    barrier();
    if (present) {
        atomicXor(holders[own_word * BAND_BINS + bin], bit);
        if (later == 0u) next_places[bin] = place + 1u;
        if (place < entry_capacity) entries[place] = entry;
    }
}

void main() {
    if (!choose_band() || splats.x == splats.y || !frame_is_whole() || round_index >= rounds_needed()) return;
    uint thread = gl_LocalInvocationID.x, last_bin = (rows.y - rows.x) * grid.x - 1u;
    uvec2 ahead[EACH];
    [[unroll]] for (uint i = 0u; i < EACH; i++) ahead[i] = sorted_splat(splats.x + EACH * thread + i);
    // Places before this round's window wrap around, and so fail the same test as those after it.
    uint window_start = round_index * window_length();
    [[unroll]] for (uint i = 0u; i < BAND_BINS / THREADS; i++) {
        uint bin = i * THREADS + thread;
        next_places[bin] = places[first_count() + min(bin, last_bin)] - window_start;
        [[unroll]] for (uint word = 0u; word < THREADS / 32u; word++) holders[word * BAND_BINS + bin] = 0u;
    }

    for (uint first = splats.x; first < splats.y; first += BATCH) {
        uint before[EACH], own_pairs = 0u, pair_count;
        [[unroll]] for (uint i = 0u; i < EACH; i++) {
            uint index = first + EACH * thread + i;
            uvec4 reach = reach_of(unpack_bounds(ahead[i].x, shift));
            batch[EACH * thread + i] = ahead[i];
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
            uvec2 one = make_pair(min(numbers.x, pair_count - 1u)), other = make_pair(min(numbers.y, pair_count - 1u));
            add_entry(numbers.x < pair_count, one.x, one.y);
            if (first_pair + THREADS < pair_count) add_entry(numbers.y < pair_count, other.x, other.y);
        }
    }
}
