#include "gestures.h"

#include "vector.h"

#define DOUBLE_TAP_SECONDS 0.3
#define HOLD_SECONDS 0.5
// Fractions of the picture's short side, near Android's own 8 dp and 100 dp on a phone.
#define SWIPE_SLOP 0.02f
#define DOUBLE_TAP_SLOP 0.25f
// A tap this near the middle, as a fraction of the width, is on neither side.
#define MIDDLE 0.1f

static float distance(const float a[2], const float b[2]) {
    return length((vec3){a[0] - b[0], a[1] - b[1], 0});
}

static bool plausible(const struct touch *touch) {
    if (touch->count > 2 || !between(touch->aspect, 0.01f, 100)) return false;
    for (uint32_t i = 0; i < touch->count; i++)
        if (!between(touch->points[i][0], -100, 100) || !between(touch->points[i][1], -100, 100)) return false;
    return true;
}

static void lift(struct gestures *g, float aspect, double now, struct gesture *out) {
    if (g->state == PRESSED && g->second_press) {
        out->double_tap = true;
    } else if (g->state == PRESSED) {
        float across = g->points[0][0] / aspect - 0.5f;
        g->tap_waiting = true;
        g->tap_time = now;
        g->tap_side = across < -MIDDLE ? -1 : across > MIDDLE;
        g->tap_point[0] = g->points[0][0];
        g->tap_point[1] = g->points[0][1];
    }
    g->state = LIFTED;
}

static void press(struct gestures *g, const float point[2], float short_side, double now, struct gesture *out) {
    g->second_press = g->tap_waiting && distance(point, g->tap_point) < DOUBLE_TAP_SLOP * short_side;
    if (g->tap_waiting && !g->second_press) out->side = g->tap_side;
    g->tap_waiting = false;
    g->state = PRESSED;
    g->since = now;
}

static void pinch(const struct gestures *g, const float points[2][2], struct gesture *out) {
    float before = distance(g->points[0], g->points[1]), after = distance(points[0], points[1]);
    if (before > 0.01f && after > 0.01f) out->pinch = after / before;
    for (int axis = 0; axis < 2; axis++)
        out->pan[axis] = (points[0][axis] + points[1][axis] - g->points[0][axis] - g->points[1][axis]) / 2;
}

struct gesture gestures_touch(struct gestures *g, const struct touch *touch, double now) {
    if (!plausible(touch)) {
        *g = (struct gestures){0};
        return (struct gesture){0};
    }
    struct gesture out = gestures_wait(g, now);
    const float short_side = touch->aspect < 1 ? touch->aspect : 1;
    const float points[2][2] = {{touch->points[0][0] * touch->aspect, touch->points[0][1]},
                                {touch->points[1][0] * touch->aspect, touch->points[1][1]}};

    if (touch->count == 0) {
        lift(g, touch->aspect, now, &out);
    } else if (touch->count == 2) {
        if (g->state == PINCHING) pinch(g, points, &out);
        g->state = PINCHING;
        g->tap_waiting = false;
    } else if (g->state == LIFTED) {
        press(g, points[0], short_side, now, &out);
    } else if (g->state == PINCHING) {
        g->state = SWIPING; // The finger that stays may be either of the two, so it starts afresh.
    } else if (g->state == PRESSED && distance(points[0], g->points[0]) < SWIPE_SLOP * short_side) {
        return out; // Still measured from where it landed.
    } else {
        if (g->state == PRESSED) g->state = SWIPING;
        for (int axis = 0; axis < 2; axis++) out.swipe[axis] = points[0][axis] - g->points[0][axis];
    }
    for (uint32_t i = 0; i < touch->count; i++)
        for (int axis = 0; axis < 2; axis++) g->points[i][axis] = points[i][axis];
    return out;
}

struct gesture gestures_wait(struct gestures *g, double now) {
    struct gesture out = {0};
    if (g->tap_waiting && now - g->tap_time > DOUBLE_TAP_SECONDS) {
        g->tap_waiting = false;
        out.side = g->tap_side;
    }
    if (g->state == PRESSED && now - g->since > HOLD_SECONDS) {
        g->state = HOLDING;
        g->since += HOLD_SECONDS;
    }
    if (g->state == HOLDING && now > g->since) {
        out.held = (float)(now - g->since);
        g->since = now;
    }
    return out;
}

bool gestures_pending(const struct gestures *g) {
    return g->tap_waiting || g->state == PRESSED || g->state == HOLDING;
}
