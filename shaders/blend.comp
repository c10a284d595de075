#version 450
// Blends one tile of one job, front to back, a thread to 2 x 2 pixels. Reads the bin's list and the
// splats' shapes and paints; writes the canvas, or a partial image when the list was split.
//
// A tile depends on no other, so each stops as soon as its own pixels are opaque. It works in batches:
// pick the entries whose bounds reach it, test a splat a thread exactly against the pixels that are
// still open, and blend those that pass from shared memory. There they are relative to the tile's
// middle, which keeps every number small enough for half floats.
// variants: DEPTH, WEIGHTS, HALF, HALF+SUBGROUP
#extension GL_EXT_control_flow_attributes : require
#ifdef SUBGROUP
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#endif
#ifdef HALF
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define real float16_t
#define real2 f16vec2
#define real4 f16vec4
#else
#define real float
#define real2 vec2
#define real4 vec4
#endif

layout(local_size_x = 32, local_size_x_id = 14) in;

#include "bins.glsl"
#include "footprint.glsl"
#include "paged.glsl"
#include "pixel.glsl"
#include "votes.glsl"

PAGED(2, readonly, uvec4, shapes, 16);
PAGED(3, readonly, uvec2, paints, 8);
layout(std430, binding = 7) restrict readonly buffer Entries { uint entries[]; };
layout(std430, binding = 8) restrict readonly buffer Jobs { Job jobs[]; };
layout(binding = 11, rgba16f) restrict writeonly uniform image2D partials;

const float MAX_ALPHA = 0.99;
// Alphas are kept as fractions of MAX_ALPHA, so that the limit is a free clamp to 1.
const float LOG2_MAX_ALPHA = -0.01449957;
const uint UNROLL = 4u;
const uint QUEUE = THREADS * (BALLOTS + 1u);
const uint THREADS_ACROSS = TILE_WIDTH / 2u;

// At a pixel p from the tile's middle, log2(alpha) = log2_opacity - u * u - v * v.
struct Staged {
    real4 u;      // u = dot(u.xy, p) + u.z; w is log2_opacity
    real4 v_red_green;  // v = x * p.y + y
    real blue;
};

shared uint queue[QUEUE];
#ifdef HALF
shared uvec4 staged_words[THREADS + UNROLL];
shared uint staged_blue[THREADS + UNROLL];

void put(uint index, vec4 u, vec4 v_red_green, float blue) {
    staged_words[index] = uvec4(packHalf2x16(u.xy), packHalf2x16(u.zw), packHalf2x16(v_red_green.xy), packHalf2x16(v_red_green.zw));
    staged_blue[index] = packHalf2x16(vec2(blue));
}

Staged get(uint index) {
    uvec4 words = staged_words[index];
    return Staged(
        real4(unpackFloat2x16(words.x), unpackFloat2x16(words.y)),
        real4(unpackFloat2x16(words.z), unpackFloat2x16(words.w)), unpackFloat2x16(staged_blue[index]).x);
}
#else
shared vec4 staged_u[THREADS + UNROLL];
shared vec4 staged_v_red_green[THREADS + UNROLL];
shared float staged_blue[THREADS + UNROLL];

void put(uint index, vec4 u, vec4 v_red_green, float blue) {
    staged_u[index] = u;
    staged_v_red_green[index] = v_red_green;
    staged_blue[index] = blue;
}

Staged get(uint index) { return Staged(staged_u[index], staged_v_red_green[index], staged_blue[index]); }
#endif

#ifdef WEIGHTS
layout(std430, binding = 12) restrict buffer Weights { uint at[]; } weights[WEIGHT_PAGES];
shared uint staged_weight[THREADS + UNROLL];
const float WEIGHT_UNIT = 256.0;  // a pixel's, as studio/render/tiles.py reads them
#endif

// The thread's two rows of two pixels.
real2 xs, ys;
real2 clear[2];  // transmittance
real2 red[2], green[2], blue[2];

real2 alpha_of(real2 power, real log2_opacity) {
    if (SHADING == SHADE_ELLIPSOIDS) return step(real2(max(log2_opacity - real(2.0), real(-3.0))), power);
    return clamp(exp2(power) * real2(greaterThanEqual(power, real2(LOG2_CUTOFF - LOG2_MAX_ALPHA))), real(0.0), real(1.0));
}

void blend(uint index) {
    Staged s = get(index);
    real2 v = fma(s.v_red_green.xx, ys, s.v_red_green.yy);
    real2 peak = fma(-v, v, s.u.ww);
    real2 row_u = fma(s.u.yy, ys, s.u.zz);
    real2 total = real2(0.0);
    [[unroll]] for (uint row = 0u; row < 2u; row++) {
        real2 u = fma(s.u.xx, xs, real2(row_u[row]));
        real2 power = fma(-u, u, real2(peak[row]));
        real2 weight = alpha_of(power, s.u.w) * clear[row];
        clear[row] = fma(weight, real2(-MAX_ALPHA), clear[row]);
        total += weight;
        if (SHADING == SHADE_ELLIPSOIDS) weight *= exp2(real(0.6) * (power - s.u.w));
        red[row] = fma(weight, s.v_red_green.zz, red[row]);
        green[row] = fma(weight, s.v_red_green.ww, green[row]);
        blue[row] = fma(weight, real2(s.blue), blue[row]);
    }
#ifdef WEIGHTS
    uint units = uint((total.x + total.y) * (MAX_ALPHA * 64.0 * WEIGHT_UNIT) + 0.5);
    if (units > 0u) atomicAdd(staged_weight[index], units);
#endif
}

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

bool is_open() {
    real2 most = max(clear[0], clear[1]);
    return max(most.x, most.y) > real(STOP);
}

void main() {
    uint job_index = gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y, thread = thread_index();
    if (job_index >= job_count || (job_index >= state.long_jobs && job_index < job_count - state.short_jobs)) return;
    Job job = jobs[job_index];
    uint window = job.first == job.end || round_count == 1u ? 0u : job.first / window_length();
    uvec2 tile_size = uvec2(TILE_WIDTH, TILE_HEIGHT);
    uvec2 tile_in_bin = uvec2(gl_WorkGroupID.x % (BIN / TILE_WIDTH), gl_WorkGroupID.x / (BIN / TILE_WIDTH)) * tile_size;
    uvec2 tile = bin_origin(job.bin) + tile_in_bin;
    if (window != round_index || any(greaterThanEqual(tile, frame.render_size))) return;
    uint first = job.first - window * window_length(), end = first + (job.end - job.first);
    uint wanted = cell_bits((tile_in_bin / CELL).xyxy);

    uvec2 quad = uvec2(thread % THREADS_ACROSS, thread / THREADS_ACROSS);
    vec2 middle = vec2(tile) + 0.5 * vec2(tile_size), corner = 0.5 - 0.5 * vec2(tile_size);
    xs = real2(corner.x + 2.0 * float(quad.x) + vec2(0.0, 1.0));
    ys = real2(corner.y + 2.0 * float(quad.y) + vec2(0.0, 1.0));
    uvec2 pixel = tile + 2u * quad;
    vec3 colours[4];
    [[unroll]] for (uint i = 0u; i < 4u; i++) {
        colours[i] = vec3(0.0);
        clear[i / 2u][i % 2u] = real(all(lessThan(pixel + uvec2(i % 2u, i / 2u), frame.render_size)));
    }
    vec4 open_box = vec4(corner, -corner);
    bool cut_short = false;
    start_votes();

    uint next = first, head = 0u, queued = 0u, blended = 0u;
    bool votes[BALLOTS];
    uint ranks[BALLOTS];
    while (true) {
        while (queued - head < THREADS && next < end) {
            // Move what is left to the front of the queue, and add to it.
            uint left = queue[min(head + thread, QUEUE - 1u)], found[BALLOTS];
            [[unroll]] for (uint i = 0u; i < BALLOTS; i++) {
                uint at = next + i * THREADS + thread;
                found[i] = at < end ? entries[at] : 0u;
                votes[i] = (found[i] & wanted) == wanted;
            }
            queued -= head;
            head = 0u;
            tile_barrier();
            if (thread < queued) queue[thread] = left;
            uint added = count_votes(BALLOTS, votes, ranks);
            [[unroll]] for (uint i = 0u; i < BALLOTS; i++)
                if (votes[i]) queue[queued + ranks[i]] = found[i];
            queued += added;
            next += BALLOTS * THREADS;
            tile_barrier();
        }
        if (head >= queued) break;

        uint slot = queue[min(head + thread, queued - 1u)] >> ENTRY_SHIFT;
        uvec4 shape;
        uvec2 packed_paint;
        LOAD(shape, shapes, 16, slot)
        LOAD(packed_paint, paints, 8, slot)
        Footprint f = unpack_footprint(shape);
        vec4 paint = unpack_paint(packed_paint);
        if (SHADING == MEASURE_DEPTH) paint.rg = vec2(uintBitsToFloat(packed_paint.x), 0.0);
        vec2 offset = middle - f.centre;
        votes[0] = head + thread < queued && nearest_approach(f, offset + open_box.xy, offset + open_box.zw) <= paint.w - LOG2_CUTOFF;
        head = min(head + THREADS, queued);
        uint count = count_votes(1u, votes, ranks);
        if (votes[0]) {
            vec3 u = f.falloff.x * vec3(1.0, -f.shear, offset.x - f.shear * offset.y);
            put(ranks[0], vec4(u, paint.w - LOG2_MAX_ALPHA), vec4(f.falloff.y * vec2(1.0, offset.y), paint.rg), paint.b);
        }
        if (thread < UNROLL) put(count + thread, vec4(0.0, 0.0, 0.0, -64.0), vec4(0.0), 0.0);
#ifdef WEIGHTS
        staged_weight[thread] = 0u;
#endif
        tile_barrier();

        // Half floats would lose small terms in a long sum, so each batch starts its own.
        [[unroll]] for (uint row = 0u; row < 2u; row++) red[row] = green[row] = blue[row] = real2(0.0);
        for (uint done = 0u; done < count; done += UNROLL) {
            [[unroll]] for (uint i = 0u; i < UNROLL; i++) blend(done + i);
#ifdef SUBGROUP
            if (KNOB_A == 1u && !subgroupAny(is_open())) count = min(count, done + UNROLL);
#endif
        }
        [[unroll]] for (uint i = 0u; i < 4u; i++)
            colours[i] += vec3(red[i / 2u][i % 2u], green[i / 2u][i % 2u], blue[i / 2u][i % 2u]);
        blended += count;

        uint open = union_of(is_open() ? 1u << quad.x | 0x10000u << quad.y : 0u);
#ifdef WEIGHTS
        if (votes[0]) {
            uint units = (staged_weight[ranks[0]] + 32u) / 64u;
            WITH_ELEMENT(atomicAdd, weights, WEIGHT_PAGES, 4, packed_paint.x, units)
        }
#endif
        ivec2 lines = ivec2(open & 0xffffu, open >> 16);
        ivec2 first_open = findLSB(lines), last_open = findMSB(lines);
        cut_short = any(lessThan(ivec2(quad), first_open)) || any(greaterThan(ivec2(quad), last_open));
        if (open == 0u) break;
        if (KNOB_B == 0u) open_box = corner.xyxy + vec4(2 * first_open, 2 * last_open + 1);
        tile_barrier();
    }

    if (thread == 0u) {
        atomicAdd(state.blended, blended);
        atomicAdd(state.scanned, (min(next, end) - first) / 16u);
    }
    [[unroll]] for (uint i = 0u; i < 4u; i++) {
        vec4 gathered = vec4(colours[i] * MAX_ALPHA, clear[i / 2u][i % 2u]);
        // The little that was left out most likely looks like what was blended.
        if (cut_short) gathered = vec4(gathered.rgb / (1.0 - 0.75 * gathered.w), 0.25 * gathered.w);
        if (SHADING == SHADE_COST) gathered = vec4(blended, 0.0, 0.0, 1.0);
        uvec2 step = uvec2(i % 2u, i / 2u);
        if (job.partial == NO_PARTIAL) finish_pixel(pixel + step, gathered);
        else imageStore(partials, partial_origin(job.partial) + ivec2(tile_in_bin + 2u * quad + step), gathered);
    }
}
