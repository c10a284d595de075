// A tile's side of its bin's list: finds the job, picks the entries that reach the tile into a queue,
// and hands out their splats in batches.
#ifndef BLEND_LIST_GLSL
#define BLEND_LIST_GLSL
#include "jobs.glsl"
#include "paged.glsl"
#include "votes.glsl"

#ifdef SUBGROUP
// Not readonly, so that the next batch's loads stay before the barrier, and arrive during the blending.
PAGED_AS(2, , uvec4, shapes, 16);
PAGED_AS(3, , uvec2, paints, 8);
const bool LOADS_AHEAD = true;  // entries too, whose registers would cost an Adreno two of its waves
#else
PAGED(2, readonly, uvec4, shapes, 16);
PAGED(3, readonly, uvec2, paints, 8);
const bool LOADS_AHEAD = false;
#endif
layout(std430, binding = 7) restrict readonly buffer Entries { uvec4 entries[]; };

struct Job {
    uint bin;
    uint first;
    uint end;
    uint partial;
};

const uint PICKS = 8u;  // entries that a thread looks at together
const uint QUEUE = THREADS * (PICKS + 1u);

shared uint queue[QUEUE];

uint first_entry, next_entry, end_entry;
uint head, queued;  // what waits in the queue
uvec2 tile_test;
uvec4 picks[2];

// False for a spare workgroup, or a job of another round.
bool find_job(out Job job) {
    uint index = gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y;
    if (gl_WorkGroupID.z > 0u && index >= job_count) return false;
    uvec4 found = jobs[index];
    job = Job(found.x, found.y, found.z, found.w);
    if (round_count == 1u) return true;
    if (job.first == job.end) job.first = job.end = 0u;  // so that the first round has it
    uint window = job.first / window_length();
    job.first -= window * window_length();
    job.end -= window * window_length();
    return window == round_index;
}

void load_picks() {
    uint first = (next_entry + PICKS * thread_index()) / 4u, last = (max(end_entry, 1u) - 1u) / 4u;
    [[unroll]] for (uint i = 0u; i < 2u; i++) picks[i] = entries[min(first + i, last)];
}

void start_list(Job job, uvec2 tile_in_bin) {
    first_entry = job.first;
    end_entry = job.end;
    next_entry = job.first == job.end ? job.end : job.first & ~3u;
    head = queued = 0u;
    tile_test = entry_test(tile_in_bin);
    if (LOADS_AHEAD) load_picks();
}

uint entries_scanned() { return min(next_entry, end_entry) - first_entry; }

// Moves what is left to the front of the queue, and adds to it.
void pick_entries() {
    uint thread = thread_index(), at = next_entry + PICKS * thread, hits = 0u, added;
    if (!LOADS_AHEAD) load_picks();
    uvec4 found[2] = picks;
    next_entry += PICKS * THREADS;
    if (LOADS_AHEAD) load_picks();
    uint left = queue[min(head + thread, QUEUE - 1u)];
    [[unroll]] for (uint i = 0u; i < PICKS; i++) hits |= reaches(found[i / 4u][i % 4u], tile_test) ? 1u << i : 0u;
    ivec2 inside = clamp(ivec2(uvec2(first_entry, end_entry) - at), 0, int(PICKS));
    hits &= (1u << inside.y) - (1u << inside.x);
    tile_barrier();
    queued -= head;
    head = 0u;
    if (thread < queued) queue[thread] = left;
    uint place = queued + sum_before(uint(bitCount(hits)), added);
    [[unroll]] for (uint i = 0u; i < PICKS; i++)
        if ((hits & 1u << i) != 0u) queue[place++] = found[i / 4u][i % 4u];
    queued += added;
    tile_barrier();
}

// Starts loading the next batch, a splat a thread, and returns its size.
uint take_batch(out uvec4 shape, out uvec2 paint) {
    while (queued - head < THREADS && next_entry < end_entry) pick_entries();
    uint size = min(queued - head, THREADS);
    uint slot = thread_index() < size ? queue[head + thread_index()] >> ENTRY_SHIFT : 0u;
    LOAD(shape, shapes, 16, slot)
    LOAD(paint, paints, 8, slot)
    head += size;
    return size;
}

#endif
