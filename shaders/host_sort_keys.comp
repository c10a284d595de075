#version 450
// Lists the visible splats' (depth key, slot) for the host to sort. Reads the clusters' spans and their
// items. Slots are handed out in any order, so the list follows the clusters instead: equal keys then
// keep the scene's order, as they do in the GPU's sort. A workgroup takes a block of clusters.
#define STATE_ACCESS readonly
#include "frame.glsl"
#include "paged.glsl"
#include "state.glsl"

layout(local_size_x = 256) in;

PAGED(5, readonly, uvec2, items, 8);
layout(std430, binding = 6) restrict readonly buffer Spans { uvec2 spans[]; };
layout(std430, binding = 7) restrict writeonly buffer Keys {
    uint key_count;
    uint unused[3];
    uvec2 keys[];
};

layout(push_constant) uniform Push {
    uint capacity;
    uint cluster_count;
    uint block_clusters;
};

shared uint before_block;

void main() {
    uint thread = gl_LocalInvocationID.x, first = FOLDED_GROUP * block_clusters;
    if (first == 0u && thread == 0u) key_count = drawn_splats(capacity);
    if (first >= cluster_count || drawn_splats(capacity) == 0u) return;
    if (thread == 0u) before_block = 0u;
    barrier();
    uint counted = 0u;
    for (uint cluster = thread; cluster < first; cluster += GROUP) counted += spans[cluster].y;
    atomicAdd(before_block, counted);
    barrier();
    uint place = before_block;
    for (uint cluster = first; cluster < min(first + block_clusters, cluster_count); cluster++) {
        uvec2 span = spans[cluster];
        if (thread < span.y) { LOAD(keys[place + thread], items, 8, span.x + thread) }
        place += span.y;
    }
}
