#include "viewer.h"

#define RATE_SECONDS 0.5
#define HUGE_NUMBER 1e30f

_Static_assert(sizeof(struct navigation) == 48 && sizeof(struct touch) == 24, "see device/navigation.py");

static bool all_finite(const float *values, int count) {
    for (int i = 0; i < count; i++)
        if (!between(values[i], -HUGE_NUMBER, HUGE_NUMBER)) return false;
    return true;
}

void viewer_configure(struct viewer *v, const struct navigation *given) {
    struct navigation n = *given;
    if (!between(n.speed, 1e-3f, 1e3f)) n.speed = 1;
    if (!between(n.scene_size, 1e-9f, 1e12f)) n.scene_size = 1;
    if (!between(length(n.pivot), 0, 1e15f)) n.pivot = (vec3){0};
    n.up = between(length(n.up), 1e-6f, 1e6f) ? unit(n.up) : (vec3){0};
    if (!between(n.target_fps, 1, 1000)) n.target_fps = 0;
    if (n.target_fps != v->navigation.target_fps) v->scale = (struct scale){0};
    v->navigation = n;
}

static vec3 row(const struct frame_block *block, int i) {
    const float *r = block->camera_from_world[i];
    return (vec3){r[0], r[1], r[2]};
}

static bool drawable(const struct frame_block *b) {
    for (int i = 0; i < 3; i++)
        if (!all_finite(b->camera_from_world[i], 4)) return false;
    for (int axis = 0; axis < 2; axis++)
        if (!b->output_size[axis] || !b->render_size[axis] || !between(b->lens[axis], 1e-3f, 1e9f)) return false;
    return all_finite(b->lens, 4) && between(dot(cross(row(b, 0), row(b, 1)), row(b, 2)), 0.9f, 1.1f);
}

void viewer_look(struct viewer *v, const struct frame_block *block) {
    if (!drawable(block)) return;
    if (!v->navigation.speed) viewer_configure(v, &v->navigation);
    vec3 eye = {0};
    for (int i = 0; i < 3; i++) eye = minus(eye, times(row(block, i), block->camera_from_world[i][3]));
    v->camera = (struct camera){row(block, 0), row(block, 1), row(block, 2), eye, .zoom = 1};
    v->given = *block;
    v->has_camera = true;
    v->moved = false;
}

// How many of a picture's pixels each of the desktop's becomes when its whole view fits inside it.
static float magnification(const struct viewer *v, float width, float height) {
    float across = width / (float)v->given.output_size[0], down = height / (float)v->given.output_size[1];
    return across < down ? across : down;
}

static void follow(struct viewer *v, struct gesture gesture) {
    if (!v->has_camera || !v->aspect) return;
    float focal = v->given.lens[1] * v->camera.zoom * magnification(v, v->aspect, 1);
    v->moved |= camera_follow(&v->camera, &v->navigation, &gesture, focal);
}

void viewer_touch(struct viewer *v, const struct touch *touch, double now) {
    if (between(touch->aspect, 0.01f, 100)) v->aspect = touch->aspect;
    follow(v, gestures_touch(&v->gestures, touch, now));
}

void viewer_sense(struct viewer *v, float left, float upwards) {
    if (!v->has_camera || !v->navigation.sensor || !between(left, -4, 4) || !between(upwards, -4, 4)) return;
    camera_look_around(&v->camera, &v->navigation, left, upwards);
    v->moved = true;
}

bool viewer_advance(struct viewer *v, double now) {
    // After a sleep of the loop, a glide starts from its beginning and does not jump to its end.
    float seconds = clamp((float)(now - v->advanced_at), 0, 0.1f);
    v->advanced_at = now;
    follow(v, gestures_wait(&v->gestures, now));
    bool moved = camera_glide(&v->camera, seconds) || v->moved;
    v->moved = false;
    return moved;
}

bool viewer_busy(const struct viewer *v) { return gestures_pending(&v->gestures) || length(v->camera.glide) > 0; }

static float top_scale(const struct viewer *v) {
    int longer = v->given.output_size[1] > v->given.output_size[0];
    return clamp((float)v->given.render_size[longer] / (float)v->given.output_size[longer], 0.01f, 1);
}

void viewer_block(const struct viewer *v, uint32_t width, uint32_t height, struct frame_block *out) {
    *out = v->given;
    if (!v->has_camera) return;
    const vec3 axes[3] = {v->camera.right, v->camera.down, v->camera.forward};
    for (int i = 0; i < 3; i++) {
        float *r = out->camera_from_world[i];
        r[0] = axes[i].x, r[1] = axes[i].y, r[2] = axes[i].z, r[3] = -dot(axes[i], v->camera.eye);
    }
    if (width && height) out->output_size[0] = width, out->output_size[1] = height;
    float fit = magnification(v, (float)out->output_size[0], (float)out->output_size[1]);
    float scale = scale_now(&v->scale, top_scale(v));
    for (int axis = 0; axis < 2; axis++) {
        float size = (float)out->output_size[axis];
        float off_centre = v->given.lens[2 + axis] - (float)v->given.output_size[axis] / 2;
        out->lens[axis] = v->given.lens[axis] * fit * v->camera.zoom;
        out->lens[2 + axis] = off_centre * fit + size / 2;
        out->render_size[axis] = (uint32_t)clamp(size * scale + 0.5f, 1, size < 1e9f ? size : 1e9f);
    }
    out->quarter_turns = 0;
    out->overlay[0] = v->navigation.overlay ? v->fps : 0;
    out->overlay[1] = v->gpu_ms;
    out->overlay[2] = scale;
}

void viewer_shown(struct viewer *v, double now, float gpu_ms) {
    if (v->has_camera) scale_measure(&v->scale, gpu_ms, v->navigation.target_fps, top_scale(v), now);
    if (v->counting_since) {
        v->counted++;
        v->counted_gpu_ms += gpu_ms;
        if (now - v->counting_since < RATE_SECONDS) return;
        v->fps = (float)(v->counted / (now - v->counting_since));
        v->gpu_ms = v->counted_gpu_ms / (float)v->counted;
    }
    v->counting_since = now;
    v->counted = 0;
    v->counted_gpu_ms = 0;
}

void viewer_rest(struct viewer *v) {
    v->counting_since = 0;
    v->fps = 0;
}
