#version 450
// Culls and projects one chunk of the scene, a cluster to a workgroup, and colours the survivors.
// Reads the chunk. Writes each survivor's shape, paint, bounds and sort item to a slot, and each
// cluster's run of slots to `spans`. Runs land in any order; the sort walks them in the scene's
// order, which is what makes a frame repeat exactly.
// variants: FULL
#extension GL_EXT_control_flow_attributes : require
#include "cells.glsl"
#include "footprint.glsl"
#include "paged.glsl"
#include "ramp.glsl"
#include "splat.glsl"
#include "state.glsl"

layout(local_size_x = 256) in;

PAGED(2, writeonly, uvec4, shapes, 16);
PAGED(3, writeonly, uvec2, paints, 8);
PAGED(4, writeonly, uint, bounds, 4);
PAGED(5, writeonly, uvec2, items, 8);
layout(std430, binding = 6) restrict writeonly buffer Spans { uvec2 spans[]; };
// Two to a cluster: the middle of its centres and their half extent, then its largest scale in w.
layout(std430, binding = 9) restrict readonly buffer Clusters { vec4 clusters[]; };

layout(push_constant) uniform Push {
    vec4 scene_sphere;  // around every centre
    vec4 core_sphere;   // around most of them
    uint capacity;
    uint first_cluster;
    uint cluster_count;
};

const float DILATION = 0.3;  // in pixels of the output: a lower render scale must not fatten thin splats
const float MAX_SIGMAS = 3.33;  // where an opaque splat falls to 1/255
const uint KEY_BITS = 24u;

shared uint kept[GROUP_WORDS];
shared uint first_slot;

vec2 size;
float dilation;
vec2 focal;
vec2 principal;
vec4 slope_limits;  // of x/z and y/z: the least in xy, the greatest in zw

vec3 to_camera(vec3 p) {
    vec4 h = vec4(p, 1.0);
    return vec3(dot(frame.camera_from_world[0], h), dot(frame.camera_from_world[1], h), dot(frame.camera_from_world[2], h));
}

bool cluster_in_view(uint cluster) {
    vec3 middle = to_camera(clusters[2u * cluster].xyz);
    vec4 extent = clusters[2u * cluster + 1u];
    vec3 right = frame.camera_from_world[0].xyz, down = frame.camera_from_world[1].xyz;
    vec3 forward = frame.camera_from_world[2].xyz;
    // A footprint reaches at most this far, measured at the splat's own depth.
    vec2 steepest = max(abs(slope_limits.xy), abs(slope_limits.zw));
    vec2 reach = max(MAX_SIGMAS, sqrt(-1.39 * LOG2_CUTOFF)) * extent.w * sqrt(1.0 + steepest * steepest);
    vec4 edges = vec4(-3.0 - principal, size + 3.0 - principal) / focal.xyxy;
    vec4 outside = (middle.xyxy - edges * middle.z) * vec4(-1.0, -1.0, 1.0, 1.0);
    vec4 slack = reach.xyxy + vec4(
        dot(abs(right - edges.x * forward), extent.xyz), dot(abs(down - edges.y * forward), extent.xyz),
        dot(abs(right - edges.z * forward), extent.xyz), dot(abs(down - edges.w * forward), extent.xyz));
    return !any(greaterThan(outside, slack)) && middle.z + dot(abs(forward), extent.xyz) >= frame.near;
}

// A float's bits rise with its value. Spend the key's on the depths that the scene can have.
uint depth_key(float z) {
    float middle = to_camera(scene_sphere.xyz).z;
    uint nearest = floatBitsToUint(max(middle - scene_sphere.w, frame.near));
    uint range = floatBitsToUint(max(middle + scene_sphere.w, frame.near)) - nearest;
    uint offset = min(max(floatBitsToUint(z), nearest) - nearest, range);
    return offset >> uint(findMSB(range >> KEY_BITS) + 1);
}

vec3 unrotate(vec4 q, vec3 v) { return v + 2.0 * cross(cross(v, q.xyz) + q.w * v, q.xyz); }

// False when the splat colours no pixel.
bool project(Splat splat, vec3 p, out Footprint footprint, out float log2_opacity, out uint cell_bounds) {
    vec2 slope = p.xy / p.z;
    vec2 centre = focal * slope + principal;
    slope = clamp(slope, slope_limits.xy, slope_limits.zw);
    // The covariance on screen is M * transpose(M), and these are M's rows.
    vec3 forward = frame.camera_from_world[2].xyz;
    vec3 across = unrotate(splat.rotation, frame.camera_from_world[0].xyz - slope.x * forward);
    vec3 down = unrotate(splat.rotation, frame.camera_from_world[1].xyz - slope.y * forward);
    across *= splat.scale * (focal.x / p.z);
    down *= splat.scale * (focal.y / p.z);
    float opacity = splat.opacity;
    if (SHADING == SHADE_CENTRES) {
        across = down = vec3(0.0);
        opacity = opacity > 0.0 ? 1.0 : 0.0;
    }
    vec2 bare = vec2(dot(across, across), dot(down, down));
    vec3 normal = cross(across, down);
    float bare_determinant = dot(normal, normal);
    float determinant = bare_determinant + dilation * (bare.x + bare.y + dilation);
    vec2 variance = bare + dilation;
    if (ANTIALIASED && SHADING != SHADE_CENTRES) opacity *= sqrt(bare_determinant / determinant);

    log2_opacity = log2(max(opacity, 1e-9));
    const float HALF_LOG2_E = 0.72134752;
    vec2 radius = sqrt(variance * (max(log2_opacity - LOG2_CUTOFF, 0.0) / HALF_LOG2_E));
    vec2 first = max(ceil(centre - radius - 0.5), 0.0);
    vec2 last = min(floor(centre + radius - 0.5), size - 1.0);
    vec2 falloff = sqrt(HALF_LOG2_E * vec2(variance.y / determinant, 1.0 / variance.y));
    footprint = Footprint(centre, dot(across, down) / variance.y, falloff);
    cell_bounds = pack_bounds(uvec2(first), uvec2(last));
    return p.z > frame.near && log2_opacity > LOG2_CUTOFF && all(lessThanEqual(first, last)) && determinant < 1e37;
}

uvec2 paint_of(Splat splat, uint index, vec3 p, float log2_opacity) {
    vec3 colour = vec3(1.0);
    if (SHADING == SHADE_DEPTH) {
        float middle = max(to_camera(core_sphere.xyz).z, 0.5 * core_sphere.w);
        colour = ramp(0.5 - atan(2.0 * (p.z - middle) / min(core_sphere.w, middle)) / 2.6);
    } else if (SHADING == SHADE_COLOUR || SHADING == SHADE_CENTRES || SHADING == SHADE_ELLIPSOIDS) {
        vec3 direction = p.x * frame.camera_from_world[0].xyz + p.y * frame.camera_from_world[1].xyz
            + p.z * frame.camera_from_world[2].xyz;
        colour = min(splat_colour(splat, index, normalize(direction)), 1024.0);
    }
    uvec2 paint = pack_paint(colour, log2_opacity);
    if (SHADING == MEASURE_DEPTH) paint.x = floatBitsToUint(p.z);
    if (SHADING == MEASURE_WEIGHTS) paint.x = first_cluster * GROUP + index;
    return paint;
}

void main() {
    uint cluster = FOLDED_GROUP, thread = gl_LocalInvocationID.x;
    if (cluster >= cluster_count) return;
    size = vec2(frame.render_size);
    vec2 scale = size / vec2(frame.output_size);
    vec4 lens = frame.lens * scale.xyxy;
    dilation = SHADING == SHADE_CENTRES ? DILATION : DILATION * scale.x * scale.y;
    focal = lens.xy;
    principal = lens.zw;
    slope_limits = (vec4(-0.15 * size, 1.15 * size) - principal.xyxy) / focal.xyxy;
    if (!cluster_in_view(cluster)) {
        if (thread == 0u) spans[first_cluster + cluster] = uvec2(0u);
        return;
    }

    uint index = cluster * GROUP + thread;
    Splat splat = load_splat(index);
    if (thread < GROUP_WORDS) kept[thread] = 0u;
    barrier();
    vec3 p = to_camera(splat.position);
    Footprint footprint;
    float log2_opacity;
    uint cell_bounds;
    bool visible = project(splat, p, footprint, log2_opacity, cell_bounds);
    if (visible) atomicOr(kept[thread / 32u], 1u << (thread % 32u));
    barrier();

    uint rank = uint(bitCount(kept[thread / 32u] & bits_below(thread % 32u))), count = 0u;
    [[unroll]] for (uint word = 0u; word < GROUP_WORDS; word++) {
        uint n = uint(bitCount(kept[word]));
        count += n;
        rank += word < thread / 32u ? n : 0u;
    }
    uint reserved = 0u;
    if (thread == 0u && count > 0u) reserved = atomicAdd(state.visible, count);
    // Colouring here hides the atomic's round trip.
    uvec2 paint;
    if (visible) paint = paint_of(splat, index, p, log2_opacity);
    if (thread == 0u) {
        first_slot = reserved;
        spans[first_cluster + cluster] = uvec2(reserved, count);
    }
    barrier();

    uint slot = first_slot + rank;
    if (!visible || slot >= capacity) return;
    uvec4 shape = pack_footprint(footprint);
    uvec2 item = uvec2(depth_key(p.z), slot);
    STORE(shapes, 16, slot, shape)
    STORE(paints, 8, slot, paint)
    STORE(bounds, 4, slot, cell_bounds)
    STORE(items, 8, slot, item)
}
