#version 450
// Blends one tile of one job, front to back. Reads the bin's list and the splats' shapes and paints;
// writes the canvas, or a partial image when the list was split.
//
// A tile depends on no other, so each stops as soon as its own pixels are opaque. It works in batches:
// take the entries whose bounds reach it, test a splat a thread exactly against the pixels that are
// still open, and blend those that pass from shared memory.
// variants: HALF, SUBGROUP, HALF+SUBGROUP, DEPTH, DEPTH+SUBGROUP, WEIGHTS, WEIGHTS+SUBGROUP
#extension GL_EXT_control_flow_attributes : require
#ifdef SUBGROUP
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#endif
#ifdef HALF
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#endif

layout(local_size_x = 32, local_size_x_id = 13) in;

#include "blend_list.glsl"
#include "blend_pixels.glsl"
#include "pixel.glsl"

layout(binding = 11, rgba16f) restrict writeonly uniform image2D partials;
#ifdef WEIGHTS
layout(std430, binding = 12) restrict buffer Weights { uint at[]; } weights[WEIGHT_PAGES];
#endif

const uvec2 TILE = uvec2(TILE_WIDTH, TILE_HEIGHT);
const uint THREADS_ACROSS = TILE_WIDTH / 2u;
const uint ALL_LINES = (1u << THREADS_ACROSS) - 1u | ((1u << TILE_HEIGHT / ROWS) - 1u) << 8;

// In a busy tile most pixels are far past STOP when the last reaches it. In a flat one they all stop
// together, which would show as blocks. So no pixel stops until some are six times more opaque.
const uint SOME_DEEP = 1u << 16;

// The least u * u + v * v over a box around the splat's centre. It lies on one of the two lines
// through the box's nearest point.
float nearest_approach(Footprint f, vec2 low, vec2 high) {
    vec2 nearest = clamp(vec2(0.0), low, high);
    vec2 squared = f.falloff * f.falloff;
    float y_per_x = squared.x * f.shear / (squared.x * f.shear * f.shear + squared.y);
    vec2 x = vec2(clamp(f.shear * nearest.y, low.x, high.x), nearest.x);
    vec2 y = vec2(nearest.y, clamp(y_per_x * nearest.x, low.y, high.y));
    vec2 sheared = x - f.shear * y;
    vec2 distances = squared.x * sheared * sheared + squared.y * y * y;
    return min(distances.x, distances.y);
}

void main() {
    Job job;
    if (!find_job(job)) return;
    uint thread = thread_index(), tiles_across = BIN / TILE_WIDTH;
    uvec2 tile_in_bin = uvec2(gl_WorkGroupID.x % tiles_across, gl_WorkGroupID.x / tiles_across) * TILE;
    uvec2 tile = bin_origin(job.bin) + tile_in_bin;
    if (any(greaterThanEqual(tile, frame.render_size))) return;
    uvec2 strip = uvec2(thread % THREADS_ACROSS, thread / THREADS_ACROSS), own = uvec2(2u, ROWS) * strip;
    vec2 middle = vec2(tile) + 0.5 * vec2(TILE), corner = 0.5 - 0.5 * vec2(TILE);
    start_list(job, tile_in_bin);
    start_pixels(corner + vec2(own), ivec2(frame.render_size - tile - own));
    start_votes();

    // Open pixels are known by the columns and rows of threads that have any, and by the box around those.
    uint own_lines = 1u << strip.x | 0x100u << strip.y;
    vec4 open_box = vec4(corner, -corner);
    uvec4 shape;
    uvec2 packed_paint;
    uint blended = 0u, open = ALL_LINES, size = take_batch(shape, packed_paint);
    for (uint batch = 1u; size > 0u; batch++) {
        Footprint f = unpack_footprint(shape);
        vec4 paint = unpack_paint(packed_paint);
        uint measured = packed_paint.x;
        if (SHADING == MEASURE_DEPTH) paint.rg = vec2(uintBitsToFloat(measured), 0.0);
        vec2 offset = middle - f.centre;
        float strongest = paint.w - nearest_approach(f, offset + open_box.xy, offset + open_box.zw);
        bool counts = thread < size && strongest >= LOG2_CUTOFF;
        uint count, rank = votes_before(counts, count);
        if (counts) stage(batch, rank, f, offset, paint);
        end_staging(count);
        size = take_batch(shape, packed_paint);
        tile_barrier();
        blend_staged(batch, count);
        blended += count;

        uint was_open = open;
        float most = clearest();
        open = union_of(most > STOP ? own_lines : 6.0 * most < STOP ? SOME_DEEP : 0u);
        open = open >= SOME_DEEP ? open - SOME_DEEP : ALL_LINES;
#ifdef WEIGHTS
        if (counts) {
            uint weight = weight_of(rank);
            WITH_ELEMENT(atomicAdd, weights, WEIGHT_PAGES, 4, measured, weight)
        }
#endif
        if (open == 0u) break;
        if (open != was_open) {
            ivec2 lines = ivec2(open & 0xffu, open >> 8);
            vec4 strips = vec4(findLSB(lines), findMSB(lines) + 1);
            open_box = corner.xyxy + strips * vec2(2.0, ROWS).xyxy - vec4(0.0, 0.0, 1.0, 1.0);
        }
        tile_barrier();
    }

    if (thread == 0u) {
        atomicAdd(state.blended, blended);
        atomicAdd(state.scanned, entries_scanned() / 16u);
    }
    bool cut_short = (open & own_lines) != own_lines;
    EACH_ROW(row, 1u) [[unroll]] for (uint column = 0u; column < 2u; column++) {
        vec4 gathered = gathered_at(column, row);
        // The little that was left out most likely looks like what was blended.
        if (cut_short) gathered = vec4(gathered.rgb / (1.0 - 0.75 * gathered.w), 0.25 * gathered.w);
        if (SHADING == SHADE_COST) gathered = vec4(blended, 0.0, 0.0, 1.0);
        uvec2 in_tile = own + uvec2(column, row);
        if (job.partial == NO_PARTIAL) finish_pixel(tile + in_tile, gathered);
        else imageStore(partials, partial_origin(job.partial) + ivec2(tile_in_bin + in_tile), gathered);
    }
}
