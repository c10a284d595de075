// A thread's pixels, a strip two wide and ROWS high, and the batch of splats that the tile blends into
// them. Staged splats are relative to the tile's middle, which keeps every number fit for half floats.
#ifndef BLEND_PIXELS_GLSL
#define BLEND_PIXELS_GLSL
#include "constants.glsl"
#include "footprint.glsl"
#include "votes.glsl"

#ifdef HALF
#define real float16_t
#define real2 f16vec2
#define real4 f16vec4
#else
#define real float
#define real2 vec2
#define real4 vec4
#endif

// A splat's power is log2(alpha / MAX_ALPHA), so that the limit on alpha is a free clamp. With
// FITTED_CURVE it is mapped to t, which falls from 1 at that limit to 0 a little below 1/255. Then
// t * (((t^2 + a)^2 + b)^2 + c) follows the exponential and its cut-off within 0.0032, in four plain
// operations. The curve is a least-squares fit, and its constant factor is applied once, at the end.
const float MAX_ALPHA = 0.99;
const float LOG2_MAX_ALPHA = -0.01449957;
const float POWER_SCALE = FITTED_CURVE ? 1.0 / 8.45885 : 1.0;
const float ROOT_POWER_SCALE = FITTED_CURVE ? 0.34383039 : 1.0;
const float POWER_OFFSET = FITTED_CURVE ? 1.0 : 0.0;
const float ALPHA_UNIT = FITTED_CURVE ? 0.21494 * MAX_ALPHA : MAX_ALPHA;

// The curve rounds off the step at the cut-off. Across most splats that evens out, but one that is both
// wide and faint lies near the step for many tiles. A batch that has one takes the true exponential.
const float WIDE_FALLOFF = 1.0 / 32.0;
const float FAINT_LOG2_OPACITY = -5.6;

real2 alpha_of(real2 power, real peak, bool fitted) {
    if (fitted) {
        real2 t = clamp(power, real(0.0), real(1.0));
        real2 s = fma(t, t, real2(0.22066));
        s = fma(s, s, real2(0.77676));
        return t * fma(s, s, real2(-0.50093));
    }
    if (SHADING == SHADE_ELLIPSOIDS) return step(real2(max(peak - real(2.0), real(-3.0))), power);
    real2 counts = real2(greaterThanEqual(power, real2((LOG2_CUTOFF - LOG2_MAX_ALPHA) * POWER_SCALE + POWER_OFFSET)));
    if (FITTED_CURVE) power = fma(power, real2(1.0 / POWER_SCALE), real2(-POWER_OFFSET / POWER_SCALE));
    return clamp(exp2(power) * counts, real(0.0), real(1.0)) * real(MAX_ALPHA / ALPHA_UNIT);
}

// At a pixel p from the tile's middle, u = dot(u.xy, p) + u.z and v = v.x * p.y + v.y. The splat's
// power there is u.w - u * u - v * v.
struct Staged {
    real4 u;
    real2 v;
    real2 red, green, blue;  // each twice: a half-float multiply-add is faster without a swizzle
};

const uint UNROLL = ROWS <= 4u ? 2u : 1u;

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
shared uint staged_weights[THREADS];
const float WEIGHT_UNIT = 256.0;  // a whole pixel, as studio/render/tiles.py reads them
const uint WEIGHT_FINENESS = 64u;

uint weight_of(uint index) { return (staged_weights[index] + WEIGHT_FINENESS / 2u) / WEIGHT_FINENESS; }
#endif

shared uint unfitted_batch;  // the number of the last batch that the curve does not suit

// `offset` leads from the splat's centre to the tile's middle.
void stage(uint batch, uint index, Footprint f, vec2 offset, vec4 paint) {
    bool is_wide = f.falloff.x + f.falloff.y < WIDE_FALLOFF;
    if (FITTED_CURVE && is_wide && paint.w < FAINT_LOG2_OPACITY) atomicMax(unfitted_batch, batch);
    // A faint splat lies mostly where the curve is too low, so it is lifted by about what it lacks.
    if (FITTED_CURVE && !is_wide) paint.w += 0.08 * exp2(1.2 * (LOG2_CUTOFF - paint.w));
    vec2 falloff = f.falloff * ROOT_POWER_SCALE;
    vec3 u = falloff.x * vec3(1.0, -f.shear, offset.x - f.shear * offset.y);
    float peak = (paint.w - LOG2_MAX_ALPHA) * POWER_SCALE + POWER_OFFSET;
    put(index, vec4(u, peak), falloff.y * vec2(1.0, offset.y), paint.rgb);
}

// Pads the batch with clear splats, for the unrolled loop.
void end_staging(uint count) {
    if (thread_index() < count % UNROLL) put(count, vec4(0.0, 0.0, 0.0, -64.0), vec2(0.0), vec3(0.0));
#ifdef WEIGHTS
    staged_weights[thread_index()] = 0u;
#endif
}

// The arrays have a fixed length, so that every index is a constant and they stay in registers.
const uint MOST_ROWS = 16u;
#define EACH_ROW(row, step) [[unroll]] for (uint row = 0u; row < MOST_ROWS; row += step) if (row < ROWS)

real2 xs, ys[MOST_ROWS / 2u];
real2 clear[MOST_ROWS];  // transmittance
// Half floats would lose small terms in a long sum, so each batch has its own, which joins the total.
real2 batch_red[MOST_ROWS], batch_green[MOST_ROWS], batch_blue[MOST_ROWS];
real2 red[MOST_ROWS], green[MOST_ROWS], blue[MOST_ROWS];

// Only `inside` columns and rows are on the screen. The others start opaque, so they hold nothing open.
void start_pixels(vec2 first, ivec2 inside) {
    if (thread_index() == 0u) unfitted_batch = 0u;
    xs = real2(first.x + vec2(0.0, 1.0));
    EACH_ROW(row, 2u) ys[row / 2u] = real2(first.y + float(row) + vec2(0.0, 1.0));
    EACH_ROW(row, 1u) {
        red[row] = green[row] = blue[row] = real2(0.0);
        clear[row] = real2(lessThan(ivec2(0, 1), inside.xx)) * real(int(row) < inside.y);
    }
}

void blend(uint index, bool fitted) {
    Staged s = get(index);
    real2 total = real2(0.0);
    EACH_ROW(first_row, 2u) {
        real2 v = fma(s.v.xx, ys[first_row / 2u], s.v.yy);
        real2 row_peak = fma(-v, v, s.u.ww), row_u = fma(s.u.yy, ys[first_row / 2u], s.u.zz);
        [[unroll]] for (uint i = 0u; i < 2u; i++) {
            uint row = first_row + i;
            real2 u = fma(s.u.xx, xs, real2(row_u[i]));
            real2 power = fma(-u, u, real2(row_peak[i]));
            real2 weight = alpha_of(power, s.u.w, fitted) * clear[row];
            clear[row] = fma(weight, real2(-ALPHA_UNIT), clear[row]);
            total += weight;
            if (SHADING == SHADE_ELLIPSOIDS) weight *= exp2(real(0.6) * (power - s.u.w));
            batch_red[row] = fma(weight, s.red, batch_red[row]);
            batch_green[row] = fma(weight, s.green, batch_green[row]);
            batch_blue[row] = fma(weight, s.blue, batch_blue[row]);
        }
    }
#ifdef WEIGHTS
    uint units = uint((total.x + total.y) * (ALPHA_UNIT * WEIGHT_UNIT * float(WEIGHT_FINENESS)) + 0.5);
    if (units > 0u) atomicAdd(staged_weights[index], units);
#endif
}

void blend_all(uint count) {
#ifdef SUBGROUP
    // On NVIDIA a loop copies its half floats at every turn, which costs a tenth of the blending.
    // Lavapipe ends a shader's loops after 65,535 turns in all.
    [[unroll]] for (uint done = 0u; done < THREADS; done += UNROLL) {
        if (done >= count) break;
#else
    for (uint done = 0u; done < count; done += UNROLL) {
#endif
        blend(done, FITTED_CURVE);
        if (UNROLL == 2u) blend(done + 1u, FITTED_CURVE);
    }
}

void blend_staged(uint batch, uint count) {
    if (count == 0u) return;
    EACH_ROW(row, 1u) batch_red[row] = batch_green[row] = batch_blue[row] = real2(0.0);
    if (FITTED_CURVE && unfitted_batch == batch) {
        for (uint done = 0u; done < count; done++) blend(done, false);
    } else {
        blend_all(count);
    }
    EACH_ROW(row, 1u) {
        red[row] += batch_red[row];
        green[row] += batch_green[row];
        blue[row] += batch_blue[row];
    }
}

float clearest() {
    real2 most = clear[0];
    EACH_ROW(row, 1u) most = max(most, clear[row]);
    return float(max(most.x, most.y));
}

// The colour, and the transmittance in w.
vec4 gathered_at(uint column, uint row) {
    return vec4(vec3(red[row][column], green[row][column], blue[row][column]) * ALPHA_UNIT, clear[row][column]);
}

#endif
