// An exported app has no desktop to check its shaders. So at its first start on a driver it draws the
// opening view with its last plan, the baseline, and strikes out each faster plan that draws it otherwise.
#include "app.h"
#include "state.h"

enum { SIDE = 256, BYTES = SIDE * SIDE * 4, MOST_PLANS = 4 };
#define MOST_SQUARED_ERROR 6.5  // 40 dB

typedef struct {
    uint8_t *data;
    size_t bytes;
} Deployment;

static bool parse(Deployment deployment, uint32_t index, Plan *plan) {
    Error ignored = {0};
    size_t at = 0;
    for (; plan_parse_next(plan, deployment.data, deployment.bytes, &at, &ignored); plan_free(plan))
        if (!index--) return true;
    return false;
}

static bool draw(Player *p, uint8_t *pixels, Error *error) {
    Executor *ex = &p->executor;
    struct frame_block block;
    viewer_block(&p->live.viewer, SIDE, SIDE, &block);
    block.render_size[0] = block.render_size[1] = SIDE;
    uint32_t lists[] = {plan_find_list(&ex->plan, WIRE_FRAME), plan_find_list(&ex->plan, WIRE_READ)};
    uint32_t buffer = plan_find_buffer(&ex->plan, WIRE_PIXELS);
    if (lists[0] == WIRE_NONE || lists[1] == WIRE_NONE || buffer == WIRE_NONE)
        return fail(error, PROBLEM_MALFORMED, "the plan cannot give its pixels");
    WireCost cost;
    TRY(executor_run(ex, &(Work){&block, lists, COUNT(lists), false, NULL}, &cost, error));
    const Resource *drawn = resource_at(ex, buffer, 0);
    if (drawn->width < BYTES) return fail(error, PROBLEM_MALFORMED, "the plan gave too few pixels");
    return resource_read(ex, drawn, 0, pixels, BYTES, error);
}

// Loads the plan, unless it is struck out, and draws with it if `pixels` is given.
static bool try_plan(Player *p, Deployment deployment, uint32_t index, uint8_t *pixels) {
    Plan plan;
    TRY(parse(deployment, index, &plan));
    if (store_strikes(&p->store, &plan, &p->gpu) >= MAX_STRIKES) {
        plan_free(&plan);
        return false;
    }
    Error error;
    if (player_load(p, &plan, &error) && (!pixels || draw(p, pixels, &error))) return true;
    player_recover(p, &error);
    return false;
}

// A blank picture would match whatever a broken plan draws, so it vouches for none.
static bool vouches_for(const uint8_t *trusted, const uint8_t *pixels) {
    double error = 0;
    uint32_t varied = 0;
    for (uint32_t i = 0; i < BYTES; i++) {
        error += (trusted[i] - pixels[i]) * (trusted[i] - pixels[i]);
        varied += trusted[i] != trusted[i % 4];
    }
    return varied > BYTES / 100 && error / (SIDE * SIDE * 3) <= MOST_SQUARED_ERROR;
}

static void judge(Player *p, Deployment deployment, uint32_t baseline, const char *verdict) {
    uint8_t *trusted = allocate(2, BYTES), *pixels = trusted + BYTES;
    // If the baseline itself does not work here, an unchecked plan is better than no picture.
    if (try_plan(p, deployment, baseline, trusted)) {
        Plan plan;
        for (uint32_t i = 0; i < baseline && parse(deployment, i, &plan); plan_free(&plan), i++) {
            // The strike stays if the plan takes the process down with it.
            store_set_strikes(&p->store, &plan, &p->gpu, store_strikes(&p->store, &plan, &p->gpu) + 1);
            bool same = try_plan(p, deployment, i, pixels) && vouches_for(trusted, pixels);
            store_set_strikes(&p->store, &plan, &p->gpu, same ? 0 : MAX_STRIKES);
            say("plan %u %s", i, same ? "draws what the baseline draws" : "fails its check, and is left out");
        }
        Error ignored;
        store_write(&p->store, verdict, "", 0, &ignored);
    }
    free(trusted);
    for (uint32_t i = 0; i <= baseline; i++)
        if ((p->showing = p->kept = try_plan(p, deployment, i, NULL))) break;
}

void audition(Player *p) {
    Deployment deployment = {0};
    deployment.data = p->showing ? store_read(&p->store, WIRE_DEPLOYMENT_FILE, &deployment.bytes) : NULL;
    if (!deployment.data) return;
    // The verdict holds for these shaders on this driver.
    uint64_t key = p->gpu.description.driver_version;
    uint32_t count = 0;
    for (Plan plan; count < MOST_PLANS && parse(deployment, count, &plan); plan_free(&plan), count++) {
        uint64_t digest;
        memcpy(&digest, plan.header->digest, sizeof digest);
        key = key * 31 + digest;
    }
    char verdict[32];
    snprintf(verdict, sizeof verdict, "judged-%016llx", (unsigned long long)key);
    size_t bytes;
    uint8_t *judged = store_read(&p->store, verdict, &bytes);
    if (count > 1 && !judged) judge(p, deployment, count - 1, verdict);
    free(judged);
    free(deployment.data);
}
