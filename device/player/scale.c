// A resolution that swings back and forth looks worse than one that is a little low. So the scale
// falls at once but rises in small steps, only after a calm spell, and only as far as would fit if
// every millisecond were spent per pixel. Each rise that is taken back doubles the spell.
#include "scale.h"

#include "vector.h"

#define LOWEST 0.25f
#define NOTCH (1 / 64.0f)
#define LARGEST_RISE (6 * NOTCH)
// Fractions of the frame's period. Between the two nothing changes.
#define AIM 0.88f
#define TOO_SLOW 0.98f
#define CALM_SECONDS 1.0
#define MOST_REGRETS 4
#define FRAMES_IN_FLIGHT 2
// A very slow frame rate must not take SCALE_WINDOW frames to notice.
#define LONGEST_WINDOW_MS 400

float scale_now(const struct scale *s, float top) { return s->lowered > 0 && s->lowered < top ? s->lowered : top; }

// The median, since one frame that waited for the compositor says nothing about the scene.
static float median(float *values, uint32_t count) {
    for (uint32_t i = 1; i < count; i++)
        for (uint32_t j = i; j > 0 && values[j] < values[j - 1]; j--) {
            float swapped = values[j];
            values[j] = values[j - 1];
            values[j - 1] = swapped;
        }
    return values[count / 2];
}

static void change(struct scale *s, float from, float to, double now) {
    if (to == from) return;
    double lasted = now - s->changed_at;
    if (to < from && s->last_change > 0 && lasted < 10 && s->regrets < MOST_REGRETS) s->regrets++;
    if (s->regrets && (lasted > 60 || (to > from && s->last_change > 0))) s->regrets--;
    s->last_change = to > from ? 1 : -1;
    s->lowered = to;
    s->changed_at = now;
    s->stale = FRAMES_IN_FLIGHT;
    s->roomy_since = 0;
}

void scale_measure(struct scale *s, float gpu_ms, float target_fps, float top, double now) {
    if (target_fps <= 0) *s = (struct scale){0};
    if (target_fps <= 0 || !between(gpu_ms, 1e-3f, 1e6f)) return;
    if (s->stale) {
        s->stale--;
        return;
    }
    s->recent[s->count++] = gpu_ms;
    float spent = 0;
    for (uint32_t i = 0; i < s->count; i++) spent += s->recent[i];
    if (s->count < SCALE_WINDOW && (s->count < 5 || spent < LONGEST_WINDOW_MS)) return;

    float load = median(s->recent, s->count) * target_fps / 1000;
    s->count = 0;
    float current = scale_now(s, top);
    float fits = clamp(current * __builtin_sqrtf(AIM / load), LOWEST < top ? LOWEST : top, top);
    if (fits < top && fits > LOWEST) fits = (float)(int)(fits / NOTCH) * NOTCH;

    if (load > TOO_SLOW) {
        change(s, current, fits, now);
    } else if (fits < current + 2 * NOTCH && (fits < top || current == top)) {
        s->roomy_since = 0;
    } else if (s->roomy_since == 0) {
        s->roomy_since = now;
    } else if (now - s->roomy_since >= CALM_SECONDS * (1u << s->regrets)) {
        change(s, current, clamp(fits, current, current + LARGEST_RISE), now);
    }
}
