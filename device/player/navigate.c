#include "navigate.h"

// At speed 1, as fractions of the scene's size (flying) or of the distance to the model (orbiting).
#define STEP 0.1f
#define HOLD_PER_SECOND 0.3f
#define GLIDE_SECONDS 0.08f
#define ORBIT_RADIANS_PER_HEIGHT 5.0f
// Focal lengths in heights of the picture: vertical fields of view of about 136 and 3 degrees.
#define WIDEST 0.2f
#define LONGEST 20.0f

static void rotate(struct camera *c, rotation r, vec3 centre) {
    c->eye = add(centre, rotated(r, minus(c->eye, centre)));
    // Rebuilt square each time, or rounding would shear the picture after a long session.
    c->forward = unit(rotated(r, c->forward));
    c->right = unit(cross(rotated(r, c->down), c->forward));
    c->down = cross(c->forward, c->right);
}

static void turn(struct camera *c, const struct navigation *n, float left, float upwards, vec3 centre) {
    bool known = length(n->up) > 0;
    vec3 up = known ? n->up : times(c->down, -1);
    // A dataset's camera may hang upside down, and left must still be the picture's left.
    if (dot(up, c->down) > 1e-3f) up = times(up, -1);
    rotation pitch = about(c->right, upwards);
    float upright = -dot(up, rotated(pitch, c->down));
    bool over_the_pole = known && upright < 0.02f && upright < -dot(up, c->down) - 1e-6f;
    if (!over_the_pole) rotate(c, pitch, centre);
    rotate(c, about(up, left), centre);
}

static void move(struct camera *c, vec3 along_axes) {
    c->eye = add(c->eye, add(add(times(c->right, along_axes.x), times(c->down, along_axes.y)),
                             times(c->forward, along_axes.z)));
}

static void fly(struct camera *c, const struct navigation *n, const struct gesture *g, float focal) {
    // What is under the finger stays under it.
    if (g->swipe[0] || g->swipe[1]) turn(c, n, g->swipe[0] / focal, g->swipe[1] / focal, c->eye);
    float least = focal > WIDEST ? WIDEST / focal : 1, most = focal < LONGEST ? LONGEST / focal : 1;
    if (g->pinch) c->zoom *= clamp(g->pinch, least, most);
    float reach = n->scene_size * n->speed;
    move(c, times((vec3){g->pan[0] / focal / 2, g->pan[1] / focal / 2, g->held * HOLD_PER_SECOND}, -reach));
    c->glide = add(c->glide, times((vec3){(float)g->side, 0, g->double_tap}, STEP * reach));
}

static void orbit(struct camera *c, const struct navigation *n, const struct gesture *g, float focal) {
    if (g->swipe[0] || g->swipe[1])
        turn(c, n, -g->swipe[0] * ORBIT_RADIANS_PER_HEIGHT, -g->swipe[1] * ORBIT_RADIANS_PER_HEIGHT, n->pivot);
    float nearest = n->scene_size / 100, farthest = n->scene_size * 100;
    float away = length(minus(c->eye, n->pivot));
    if (away < nearest) away = nearest;
    if (g->pinch) {
        float wanted = clamp(away / g->pinch, nearest, away > farthest ? away : farthest);
        c->eye = add(n->pivot, times(minus(c->eye, n->pivot), wanted / away));
    }
    float reach = (away < farthest ? away : farthest) * n->speed;
    move(c, (vec3){-g->pan[0] * away / focal, -g->pan[1] * away / focal, -g->held * HOLD_PER_SECOND * reach});
    // The model goes the tap's way, and a step towards it covers only part of what is left.
    c->glide.x -= (float)g->side * STEP * reach;
    float ahead = dot(minus(n->pivot, c->eye), c->forward) - c->glide.z;
    float room = ahead > 0 ? clamp(ahead - nearest, 0, ahead) : away;
    if (g->double_tap) c->glide.z += room * clamp(2 * STEP * n->speed, 0, 0.8f);
}

bool camera_follow(struct camera *c, const struct navigation *n, const struct gesture *g, float focal) {
    bool asked = g->swipe[0] || g->swipe[1] || g->pan[0] || g->pan[1] || (g->pinch && g->pinch != 1) || g->side ||
                 g->double_tap || g->held;
    if (g->side || g->double_tap) c->gliding = 0;
    if (asked) (n->orbit ? orbit : fly)(c, n, g, focal);
    return asked;
}

bool camera_glide(struct camera *c, float seconds) {
    if (length(c->glide) == 0) return false;
    vec3 part = times(c->glide, seconds / (seconds + GLIDE_SECONDS));
    c->gliding += seconds;
    if (c->gliding > 6 * GLIDE_SECONDS) part = c->glide;
    move(c, part);
    c->glide = minus(c->glide, part);
    return true;
}

void camera_look_around(struct camera *c, const struct navigation *n, float left, float upwards) {
    turn(c, n, left, upwards, n->orbit ? n->pivot : c->eye);
}
