#version 450
// Moves each block of sort items to its place by one digit, keeping their order within a value.
// Reads the histograms and sums. The last pass replaces the spent key with the splat's bounds.
// Ranks come from bit sets in shared memory: ballots are reported to corrupt sorts on Adreno.
#extension GL_EXT_control_flow_attributes : require
#include "prefix.glsl"
#include "sort.glsl"

PAGED(4, readonly, uint, bounds, 4);
layout(std430, binding = 7) restrict readonly buffer Histograms { uint histograms[]; };
layout(std430, binding = 8) restrict readonly buffer Sums { uint sums[]; };
PAGED(9, writeonly, uvec2, moved, 8);

shared uint holders[GROUP_WORDS * GROUP];  // for each 32 threads and digit value, those that hold it
shared uint places[GROUP_WORDS * GROUP];   // and where the first of them goes

// Where this block's first item with the digit `value` goes.
uint first_place(uint block, uint value) {
    uint total = 0u, earlier = 0u;
    for (uint first = 0u; first < block_count; first += 512u) {
        [[unroll]] for (uint i = 0u; i < 8u; i++) {
            uint other = first + 64u * i;
            uint count = other < block_count ? sums[sum_of_64(other) * GROUP + value] : 0u;
            total += count;
            earlier += other + 64u <= block ? count : 0u;
        }
    }
    [[unroll]] for (uint i = 1u; i < 8u; i++) {
        earlier += i <= block / 8u % 8u ? sums[(sum_of_8(block) - i) * GROUP + value] : 0u;
        earlier += i <= block % 8u ? histograms[(block - i) * GROUP + value] : 0u;
    }
    return sum_before(total) + earlier;
}

void main() {
    uint block = FOLDED_GROUP, thread = gl_LocalInvocationID.x;
    uvec2 runs = block_runs(block);
    if (runs.x == runs.y) return;
    uvec2 ahead[RUNS_AT_ONCE];
    [[unroll]] for (uint i = 0u; i < RUNS_AT_ONCE; i++) ahead[i] = load_item(runs.x + i, runs.y);
    [[unroll]] for (uint word = 0u; word < GROUP_WORDS; word++) holders[word * GROUP + thread] = 0u;
    uint next_place = first_place(block, thread);

    for (uint run = runs.x; run < runs.y; run += RUNS_AT_ONCE) {
        uvec2 held[RUNS_AT_ONCE] = ahead;
        [[unroll]] for (uint i = 0u; i < RUNS_AT_ONCE; i++) ahead[i] = load_item(run + RUNS_AT_ONCE + i, runs.y);
        uint payload[RUNS_AT_ONCE];
        [[unroll]] for (uint i = 0u; i < RUNS_AT_ONCE; i++) {
            payload[i] = held[i].x;
            if (SORT_PASS == 2u) { LOAD(payload[i], bounds, 4, held[i].y) }
        }
        [[unroll]] for (uint i = 0u; i < RUNS_AT_ONCE; i++) {
            if (run + i >= runs.y) break;
            bool present = held[i].x != NO_KEY;
            uint set = thread / 32u * GROUP + digit_of(held[i].x);
            if (present) atomicOr(holders[set], 1u << (thread % 32u));
            barrier();
            uint rank = uint(bitCount(holders[set] & bits_below(thread % 32u)));
            [[unroll]] for (uint word = 0u; word < GROUP_WORDS; word++) {
                places[word * GROUP + thread] = next_place;
                next_place += uint(bitCount(holders[word * GROUP + thread]));
            }
            barrier();
            if (present) {
                uint place = places[set] + rank;
                uvec2 item = uvec2(payload[i], held[i].y);
                STORE(moved, 8, place, item)
                if (rank == 0u) holders[set] = 0u;
            }
            barrier();
        }
    }
}
