#version 450
// Reads the canvas, shrinks it to the mirror size, and writes BC1 blocks: two RGBA8 texels for each
// 4 x 4 pixels. A thread takes a block. It starts from the ends of the colours' principal axis, and
// improves them by least squares.
#include "canvas.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 3, rgba8) restrict writeonly uniform image2D blocks;

const uint THREADS = 64u, FITS = 3u;
const float MOST_TAPS = 8.0;
const vec3 LEVELS = vec3(31.0, 63.0, 31.0);

// Each thread's own 16 colours. In a private array, indexed in a loop, they would spill.
shared uint colours[16u * THREADS];

vec3 colour(uint i) { return unpackUnorm4x8(colours[i * THREADS + gl_LocalInvocationIndex]).rgb; }

// The mean of the picture under one mirror pixel. A bilinear tap covers two texels each way.
vec3 shrunk(uvec2 pixel) {
    vec2 size = vec2(picture_size()), span = size / vec2(frame.mirror_size);
    vec2 taps = min(ceil(0.5 * span), MOST_TAPS);
    vec3 sum = vec3(0.0);
    for (float y = 0.5; y < taps.y; y++)
        for (float x = 0.5; x < taps.x; x++) sum += bilinear((vec2(pixel) + vec2(x, y) / taps) * span, size);
    return sum / (taps.x * taps.y);
}

void principal_ends(vec3 mean, out vec3 low, out vec3 high) {
    vec3 squares = vec3(0.0), products = vec3(0.0);  // rr, gg, bb and rg, gb, br
    for (uint i = 0u; i < 16u; i++) {
        vec3 d = colour(i) - mean;
        squares += d * d;
        products += d * d.gbr;
    }
    vec3 axis = step(max(squares.gbr, squares.brg), squares) * vec3(1.0, 0.9, 0.8);
    for (uint turn = 0u; turn < 3u; turn++) {
        axis = squares * axis + products * axis.gbr + products.brg * axis.brg;
        axis /= max(length(axis), 1e-12);
    }
    vec2 range = vec2(0.0);
    for (uint i = 0u; i < 16u; i++) {
        float along = dot(colour(i) - mean, axis);
        range = vec2(min(range.x, along), max(range.y, along));
    }
    low = mean + range.x * axis;
    high = mean + range.y * axis;
}

uint code_of(vec3 levels) { return uint(levels.r) << 11 | uint(levels.g) << 5 | uint(levels.b); }

// As decoders widen 5 and 6 bits: the top bits repeat below.
vec3 widened(vec3 levels) { return floor(levels * vec3(8.25, 4.0625, 8.25)) / 255.0; }

uvec2 compress(vec3 mean) {
    vec3 low, high;
    principal_ends(mean, low, high);
    uvec2 best = uvec2(0u);
    float least_error = 1e9;
    for (uint fit = 0u; fit < FITS; fit++) {
        vec3 a = round(clamp(high, 0.0, 1.0) * LEVELS), b = round(clamp(low, 0.0, 1.0) * LEVELS);
        if (a == b) {  // A flat block: bracket its colour, which the two mixtures may then come nearer to.
            a = ceil(clamp(mean, 0.0, 1.0) * LEVELS);
            b = floor(clamp(mean, 0.0, 1.0) * LEVELS);
        }
        // The greater code must come first, or the block would be read as having three colours.
        bool ordered = code_of(a) > code_of(b);
        uvec2 block = uvec2(max(code_of(a), code_of(b)) | min(code_of(a), code_of(b)) << 16, 0u);
        vec3 first = widened(ordered ? a : b), line = widened(ordered ? b : a) - first;
        vec3 to_thirds = 3.0 * line / max(dot(line, line), 1e-12), moment = vec3(0.0);
        float error = 0.0, sum = 0.0, sum_squares = 0.0;
        for (uint i = 0u; i < 16u; i++) {
            vec3 d = colour(i) - first;
            float thirds = clamp(round(dot(d, to_thirds)), 0.0, 3.0), t = thirds / 3.0;
            block.y |= (0x78u >> 2u * uint(thirds) & 3u) << 2u * i;  // along the line: 0, 2, 3, 1
            error += dot(d - t * line, d - t * line);
            sum += t;
            sum_squares += t * t;
            moment += t * (colour(i) - mean);
        }
        if (error < least_error) {
            least_error = error;
            best = block;
        }
        vec3 slope = moment / max(sum_squares - sum * sum / 16.0, 1e-3);
        low = mean - slope * sum / 16.0;
        high = low + slope;
    }
    return best;
}

void main() {
    uvec2 count = (frame.mirror_size + 3u) / 4u, stride = gl_NumWorkGroups.xy * gl_WorkGroupSize.xy;
    for (uint y = gl_GlobalInvocationID.y; y < count.y; y += stride.y) {
        for (uint x = gl_GlobalInvocationID.x; x < count.x; x += stride.x) {
            vec3 sum = vec3(0.0);
            for (uint i = 0u; i < 16u; i++) {
                uvec2 pixel = min(4u * uvec2(x, y) + uvec2(i % 4u, i / 4u), frame.mirror_size - 1u);
                colours[i * THREADS + gl_LocalInvocationIndex] = packUnorm4x8(vec4(shrunk(pixel), 0.0));
                sum += colour(i);
            }
            uvec2 block = compress(sum / 16.0);
            imageStore(blocks, ivec2(2u * x, y), unpackUnorm4x8(block.x));
            imageStore(blocks, ivec2(2u * x + 1u, y), unpackUnorm4x8(block.y));
        }
    }
}
