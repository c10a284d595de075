#version 450
// Blends one tile of one job, front to back, a thread to 2 x 2 pixels. Reads the bin's list and the
// splats' shapes and paints; writes the canvas, or a partial image when the list was split.
//
// A tile depends on no other, so each stops as soon as its own pixels are opaque. It works in batches:
// pick the entries whose bounds reach it, test a splat a thread exactly against the pixels that are
// still open, and blend those that pass from shared memory. There they are relative to the tile's
// middle, which keeps every number small enough for half floats.
// variants: HALF, SUBGROUP, HALF+SUBGROUP, DEPTH, DEPTH+SUBGROUP, WEIGHTS, WEIGHTS+SUBGROUP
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
layout(std430, binding = 7) restrict readonly buffer Entries { uvec4 entries[]; };
layout(std430, binding = 8) restrict readonly buffer Jobs { Job jobs[]; };
layout(binding = 11, rgba16f) restrict writeonly uniform image2D partials;

const float MAX_ALPHA = 0.99;
// Alphas are kept as fractions of MAX_ALPHA, so that the limit is a free clamp to 1.
const float LOG2_MAX_ALPHA = -0.01449957;
const uint UNROLL = 4u;
const uint PICKS = 8u;  // entries that a thread looks at together
const uint QUEUE = THREADS * (PICKS + 1u);
const uint THREADS_ACROSS = TILE_WIDTH / 2u;

// At a pixel p from the tile's middle, u = dot(u.xy, p) + u.z and v = v.x * p.y + v.y. The splat's
// power there is u.w - u * u - v * v.
struct Staged {
    real4 u;
    real2 v;
    real2 red, green, blue;  // each twice: a half-float multiply-add is faster without a swizzle
};

shared uint queue[QUEUE];
#ifdef HALF
shared uvec4 staged_first[THREADS];
shared uvec2 staged_second[THREADS];

void put(uint index, vec4 u, vec2 v, vec3 colour) {
    staged_first[index] = uvec4(packHalf2x16(u.xy), packHalf2x16(u.zw), packHalf2x16(v), packHalf2x16(colour.rr));
    staged_second[index] = uvec2(packHalf2x16(colour.gg), packHalf2x16(colour.bb));
}

Staged get(uint index) {
    uvec4 a = staged_first[index];
    uvec2 b = staged_second[index];
    return Staged(
        real4(unpackFloat2x16(a.x), unpackFloat2x16(a.y)), unpackFloat2x16(a.z),
        unpackFloat2x16(a.w), unpackFloat2x16(b.x), unpackFloat2x16(b.y));
}
#else
shared vec4 staged_first[THREADS];
shared vec4 staged_second[THREADS];
shared float staged_blue[THREADS];

void put(uint index, vec4 u, vec2 v, vec3 colour) {
    staged_first[index] = u;
    staged_second[index] = vec4(v, colour.rg);
    staged_blue[index] = colour.b;
}

Staged get(uint index) {
    vec4 second = staged_second[index];
    return Staged(staged_first[index], second.xy, second.zz, second.ww, vec2(staged_blue[index]));
}
#endif

#ifdef WEIGHTS
layout(std430, binding = 12) restrict buffer Weights { uint at[]; } weights[WEIGHT_PAGES];
shared uint staged_weight[THREADS];
const float WEIGHT_UNIT = 256.0;  // a pixel's, as studio/render/tiles.py reads them
#endif

// The thread's rows of two pixels. The arrays are as long as they can need to be.
const uint MOST_ROWS = 16u;
#define EACH_ROW(row, step) [[unroll]] for (uint row = 0u; row < MOST_ROWS; row += step) if (row < ROWS)
real2 xs, ys[MOST_ROWS / 2u];
real2 clear[MOST_ROWS];  // transmittance
real2 red[MOST_ROWS], green[MOST_ROWS], blue[MOST_ROWS];

const float POWER_SCALE = FITTED_CURVE ? 1.0 / 8.45885 : 1.0;
const float ROOT_POWER_SCALE = FITTED_CURVE ? 0.34383039 : 1.0;
const float POWER_OFFSET = FITTED_CURVE ? 1.0 : 0.0;
const float ALPHA_UNIT = FITTED_CURVE ? 0.21494 * MAX_ALPHA : MAX_ALPHA;

real2 alpha_of(real2 power, real log2_opacity) {
    if (FITTED_CURVE) {
        real2 t = clamp(power, real(0.0), real(1.0));
        real2 s = fma(t, t, real2(0.22066));
        s = fma(s, s, real2(0.77676));
        return t * fma(s, s, real2(-0.50093));
    }
    if (SHADING == SHADE_ELLIPSOIDS) return step(real2(max(log2_opacity - real(2.0), real(-3.0))), power);
    return clamp(exp2(power) * real2(greaterThanEqual(power, real2(LOG2_CUTOFF - LOG2_MAX_ALPHA))), real(0.0), real(1.0));
}

void blend(uint index) {
    Staged s = get(index);
    real2 total = real2(0.0);
    EACH_ROW(first_row, 2u) {
        real2 v = fma(s.v.xx, ys[first_row / 2u], s.v.yy);
        real2 peak = fma(-v, v, s.u.ww);
        real2 row_u = fma(s.u.yy, ys[first_row / 2u], s.u.zz);
        [[unroll]] for (uint i = 0u; i < 2u; i++) {
            uint row = first_row + i;
            real2 u = fma(s.u.xx, xs, real2(row_u[i]));
            real2 power = fma(-u, u, real2(peak[i]));
            real2 weight = alpha_of(power, s.u.w) * clear[row];
            clear[row] = fma(weight, real2(-ALPHA_UNIT), clear[row]);
            total += weight;
            if (SHADING == SHADE_ELLIPSOIDS) weight *= exp2(real(0.6) * (power - s.u.w));
            red[row] = fma(weight, s.red, red[row]);
            green[row] = fma(weight, s.green, green[row]);
            blue[row] = fma(weight, s.blue, blue[row]);
        }
    }
#ifdef WEIGHTS
    uint units = uint((total.x + total.y) * (ALPHA_UNIT * 64.0 * WEIGHT_UNIT) + 0.5);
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

// The job's entries, which wait in the queue between `head` and `queued` once they are picked.
uint first_entry, next_entry, end_entry, head, queued, wanted;
uvec4 ahead[2];

void load_ahead() {
    uint at = next_entry / 4u + 2u * thread_index();
    [[unroll]] for (uint i = 0u; i < 2u; i++) ahead[i] = entries[min(at + i, (max(end_entry, 1u) - 1u) / 4u)];
}

void pick_entries() {
    uint thread = thread_index(), at = next_entry + PICKS * thread, hits = 0u, added;
    load_ahead();
    uint left = queue[min(head + thread, QUEUE - 1u)];
    [[unroll]] for (uint i = 0u; i < PICKS; i++) hits |= (~ahead[i / 4u][i % 4u] & wanted) == 0u ? 1u << i : 0u;
    ivec2 inside = clamp(ivec2(uvec2(first_entry, end_entry) - at), 0, int(PICKS));
    hits &= (1u << inside.y) - (1u << inside.x);
    tile_barrier();
    queued -= head;
    head = 0u;
    if (thread < queued) queue[thread] = left;
    uint place = queued + sum_before(uint(bitCount(hits)), added);
    [[unroll]] for (uint i = 0u; i < PICKS; i++)
        if ((hits & 1u << i) != 0u) queue[place++] = ahead[i / 4u][i % 4u];
    queued += added;
    next_entry += PICKS * THREADS;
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

bool find_job(out Job job) {
    uint index = gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y, job_class = 0u;
    [[unroll]] for (uint i = 0u; i < 4u; i++) {
        uint count = state.jobs[i];
        if (job_class == i && index >= count) {
            index -= count;
            job_class++;
        }
    }
    if (job_class == 4u) return false;
    job = jobs[job_class * job_count + index];
    if (round_count == 1u) return true;
    uint window = job.first == job.end ? 0u : job.first / window_length();
    job.first -= window * window_length();
    job.end -= window * window_length();
    return window == round_index;
}

void main() {
    Job job;
    if (!find_job(job)) return;
    uint thread = thread_index();
    uvec2 tile_size = uvec2(TILE_WIDTH, TILE_HEIGHT);
    uvec2 tile_in_bin = uvec2(gl_WorkGroupID.x % (BIN / TILE_WIDTH), gl_WorkGroupID.x / (BIN / TILE_WIDTH)) * tile_size;
    uvec2 tile = bin_origin(job.bin) + tile_in_bin;
    if (any(greaterThanEqual(tile, frame.render_size))) return;
    first_entry = job.first;
    end_entry = job.end;
    next_entry = job.first == job.end ? job.end : job.first & ~3u;
    head = queued = 0u;
    wanted = cell_bits((tile_in_bin / CELL).xyxy);

    uvec2 quad = uvec2(thread % THREADS_ACROSS, thread / THREADS_ACROSS);
    vec2 middle = vec2(tile) + 0.5 * vec2(tile_size), corner = 0.5 - 0.5 * vec2(tile_size);
    uvec2 own = uvec2(2u, ROWS) * quad, pixel = tile + own;
    xs = real2(corner.x + float(own.x) + vec2(0.0, 1.0));
    EACH_ROW(row, 2u) ys[row / 2u] = real2(corner.y + float(own.y + row) + vec2(0.0, 1.0));
    real2 reds[MOST_ROWS], greens[MOST_ROWS], blues[MOST_ROWS];
    EACH_ROW(row, 1u) {
        reds[row] = greens[row] = blues[row] = real2(0.0);
        clear[row] = real2(lessThan(pixel.xx + uvec2(0u, 1u), frame.render_size.xx)) * real(pixel.y + row < frame.render_size.y);
    }
    vec4 open_box = vec4(corner, -corner);
    float faintest = LOG2_CUTOFF;
    start_votes();

    uvec4 shape;
    uvec2 packed_paint;
    uint blended = 0u, open = 0xffffffffu, size = take_batch(shape, packed_paint);
    while (size > 0u) {
        Footprint f = unpack_footprint(shape);
        vec4 paint = unpack_paint(packed_paint);
        uint measured = packed_paint.x;
        if (SHADING == MEASURE_DEPTH) paint.rg = vec2(uintBitsToFloat(measured), 0.0);
        vec2 offset = middle - f.centre;
        float strongest = paint.w - nearest_approach(f, offset + open_box.xy, offset + open_box.zw);
        bool counts = thread < size && strongest >= faintest;
        uint count, rank = votes_before(counts, count);
        if (counts) {
            f.falloff *= ROOT_POWER_SCALE;
            vec3 u = f.falloff.x * vec3(1.0, -f.shear, offset.x - f.shear * offset.y);
            float peak = (paint.w - LOG2_MAX_ALPHA) * POWER_SCALE + POWER_OFFSET;
            put(rank, vec4(u, peak), f.falloff.y * vec2(1.0, offset.y), paint.rgb);
        }
#ifdef WEIGHTS
        staged_weight[thread] = 0u;
#endif
        tile_barrier();
        size = take_batch(shape, packed_paint);

        // Half floats would lose small terms in a long sum, so each batch starts its own.
        EACH_ROW(row, 1u) red[row] = green[row] = blue[row] = real2(0.0);
        uint done = 0u;
        for (; ROWS <= 4u && done + UNROLL <= count; done += UNROLL) {
            [[unroll]] for (uint i = 0u; i < UNROLL; i++) blend(done + i);
        }
        [[dont_unroll]] for (; done < count; done++) blend(done);
        blended += count;
        real2 clearest = real2(0.0);
        EACH_ROW(row, 1u) {
            reds[row] += red[row];
            greens[row] += green[row];
            blues[row] += blue[row];
            clearest = max(clearest, clear[row]);
        }

        // One vote says which columns and rows of threads are open, and the octave of the clearest pixel.
        float most = float(max(clearest.x, clearest.y));
        uint octave = floatBitsToUint(most) >> 23;
        open = union_of(most > STOP ? 1u << quad.x | 0x100u << quad.y | 0x80000000u >> (127u - octave) : 0u);
#ifdef WEIGHTS
        if (counts) {
            uint units = (staged_weight[rank] + 32u) / 64u;
            WITH_ELEMENT(atomicAdd, weights, WEIGHT_PAGES, 4, measured, units)
        }
#endif
        if (open == 0u) break;
        ivec2 lines = ivec2(open & 0xffu, (open >> 8) & 0xffu);
        open_box = corner.xyxy + vec4(findLSB(lines), findMSB(lines) + 1) * vec2(2.0, ROWS).xyxy - vec4(0.0, 0.0, 1.0, 1.0);
        faintest = LOG2_CUTOFF + max(float(31 - findMSB(open)) - 0.5, 0.0) * (float(KNOB_B) / 100.0);
        tile_barrier();
    }

    if (thread == 0u) {
        atomicAdd(state.blended, blended);
        atomicAdd(state.scanned, (min(next_entry, end_entry) - first_entry) / 16u);
    }
    bool cut_short = (open & 1u << quad.x) == 0u || (open & 0x100u << quad.y) == 0u;
    EACH_ROW(row, 1u) [[unroll]] for (uint i = 0u; i < 2u; i++) {
        vec4 gathered = vec4(vec3(reds[row][i], greens[row][i], blues[row][i]) * ALPHA_UNIT, clear[row][i]);
        // The little that was left out most likely looks like what was blended.
        if (cut_short) gathered = vec4(gathered.rgb / (1.0 - 0.75 * gathered.w), 0.25 * gathered.w);
        if (SHADING == SHADE_COST) gathered = vec4(blended, 0.0, 0.0, 1.0);
        uvec2 step = uvec2(i, row);
        if (job.partial == NO_PARTIAL) finish_pixel(pixel + step, gathered);
        else imageStore(partials, partial_origin(job.partial) + ivec2(tile_in_bin + own + step), gathered);
    }
}
