// The live view: frames that the player draws by itself, for the screen and for the desktop's mirror and plots.
#include "state.h"

enum { MAX_MIRROR_SIDE = 3072, MAX_HEADLESS_SIDE = 16384, WEIGHT_MS = 500, INPUT_MS = 8, FORGIVING_FRAMES = 300 };

static bool same_picture(const struct frame_block *a, const struct frame_block *b) {
    return !memcmp(a, b, offsetof(struct frame_block, quarter_turns)) && a->near == b->near;
}

static bool send_mirror(Player *p, const struct frame_block *block, Error *error) {
    Executor *ex = &p->executor;
    const Resource *blocks = resource_at(ex, plan_find_buffer(&ex->plan, WIRE_MIRROR_BLOCKS), 0);
    size_t bytes = (size_t)block->mirror_size[0] * block->mirror_size[1] / 2;
    if (blocks->width < bytes) return fail(error, PROBLEM_MALFORMED, "the mirror list left too few blocks");
    Message *message = message_create(MESSAGE_MIRROR, &(WireMirror){*block}, bytes);
    if (message && !resource_read(ex, blocks, 0, message_tail(message), bytes, error)) {
        free(message);
        return false;
    }
    if (message && link_send(p->link, p->desktop, message, false)) p->mirrored_block = *block;
    return true;
}

static bool collect(Player *p, uint32_t slot, Error *error) {
    if (!p->executor.slots[slot].busy) return true;
    WireSample *sample = &p->frames[slot].sample;
    bool whole;
    TRY(executor_collect(&p->executor, slot, &sample->cost, &whole, error));
    if (!whole) return p->dirty = true;
    p->stalled = false;
    if (++p->whole_frames == FORGIVING_FRAMES) store_set_strikes(&p->store, &p->executor.plan, &p->gpu, 0);
    double now = now_ms();
    struct viewer *viewer = &p->live.viewer;
    // With no screen, the rate is held and counted all the same; only what is reported differs.
    viewer_shown(viewer, now / 1e3, sample->cost.gpu_ms >= 0 ? sample->cost.gpu_ms : sample->cost.frame_ms);
    if (!p->desktop) return true;

    sample->microseconds = (uint64_t)(now * 1e3);
    sample->screen_fps = sample->shown ? viewer->fps : 0;
    sample->refresh_hz = sample->shown ? p->live.refresh_hz : 0;
    if (now >= p->weight_due_ms && link_send(p->link, p->desktop, weight_message(p, MESSAGE_LIVE_WEIGHT), true))
        p->weight_due_ms = now + WEIGHT_MS;
    player_send(p, MESSAGE_SAMPLE, sample, true);
    return !p->frames[slot].mirrored || send_mirror(p, &sample->block, error);
}

void live_drain(Player *p) {
    for (uint32_t i = 0; i < FRAMES_IN_FLIGHT && !p->trouble.problem; i++)
        collect(p, (p->next_slot + i) % FRAMES_IN_FLIGHT, &p->trouble);
}

// The mirror has the picture's shape, in whole BC1 blocks.
static void fit_mirror(const Player *p, struct frame_block *block) {
    uint64_t longer = MAX(block->output_size[0], block->output_size[1]);
    uint64_t side = MIN(MIN(p->stream.mirror_side, MAX_MIRROR_SIDE), longer);
    for (int axis = 0; axis < 2; axis++)
        block->mirror_size[axis] = (uint32_t)MAX((block->output_size[axis] * side / longer + 2) / 4 * 4, 4);
}

// `size` is as the viewer sees it; 0 is the size of the desktop's camera.
static struct frame_block block_for(const Player *p, const uint32_t size[2]) {
    struct frame_block block;
    viewer_block(&p->live.viewer, size[0], size[1], &block);
    fit_mirror(p, &block);
    return block;
}

// Off screen, an app keeps the size that its window had.
static struct frame_block off_screen_block(const Player *p) {
    const uint32_t *wanted = p->stream.headless_size;
    uint32_t size[2] = {MIN(wanted[0], MAX_HEADLESS_SIDE), MIN(wanted[1], MAX_HEADLESS_SIDE)};
    return block_for(p, p->screen_size[0] ? p->screen_size : size);
}

// Whether the desktop lacks this picture, and could take it. Its buffer has room for one frame at a time.
static bool mirror_wanted(Player *p, const struct frame_block *block) {
    const Plan *plan = &p->executor.plan;
    for (uint32_t slot = 0; slot < FRAMES_IN_FLIGHT; slot++)
        TRY(!(p->executor.slots[slot].busy && p->frames[slot].mirrored));
    return p->desktop && p->stream.mirror_side && !same_picture(block, &p->mirrored_block) &&
           plan_find_list(plan, WIRE_MIRROR) != WIRE_NONE && plan_find_buffer(plan, WIRE_MIRROR_BLOCKS) != WIRE_NONE &&
           link_wants_mirror(p->link);
}

static bool draw(Player *p, Error *error) {
    Executor *ex = &p->executor;
    const Frontend *frontend = &p->frontend;
    uint32_t lists[3] = {plan_find_list(&ex->plan, WIRE_FRAME)}, count = 1, slot = p->next_slot;
    uint32_t present = plan_find_list(&ex->plan, WIRE_PRESENT);
    if (lists[0] == WIRE_NONE) return fail(error, PROBLEM_MALFORMED, "the plan has no frame list");
    TRY(executor_prepare(ex, error) && collect(p, slot, error));

    double started = now_ms();
    Surface surface;
    bool shown =
        present != WIRE_NONE && frontend->acquire && frontend->acquire(frontend->self, &p->gpu, slot, &surface);
    double acquired = now_ms();
    if (shown) {
        p->screen_size[surface.quarter_turns % 2] = surface.extent.width;
        p->screen_size[1 - surface.quarter_turns % 2] = surface.extent.height;
    }
    struct frame_block block = off_screen_block(p);
    block.quarter_turns = shown ? surface.quarter_turns : 0;
    if (executor_must_resize(ex, &block)) live_drain(p);
    if (p->trouble.problem) return *error = p->trouble, false;

    bool mirrored = acquired >= p->mirror_due_ms && mirror_wanted(p, &block);
    if (mirrored) {
        double period = between(p->stream.mirror_fps, 0.1f, 1000) ? 1e3 / p->stream.mirror_fps : 0;
        p->mirror_due_ms = MAX(p->mirror_due_ms, acquired - period / 2) + period;
        lists[count++] = plan_find_list(&ex->plan, WIRE_MIRROR);
    }
    if (shown) lists[count++] = present;
    const struct navigation *navigation = &p->live.viewer.navigation;
    bool profile = p->stream.profile || navigation->target_fps > 0 || (shown && navigation->overlay);
    p->dirty = false;
    TRY(executor_submit(ex, slot, &(Work){&block, lists, count, profile, shown ? &surface : NULL}, error));
    double submitted = now_ms();
    if (shown) frontend->present(frontend->self, &p->gpu);
    float present_ms = shown ? (float)(acquired - started + now_ms() - submitted) : 0;
    WireSample sample = {
        .cpu_ms = (float)(submitted - acquired), .present_ms = present_ms, .shown = shown, .block = block};
    p->frames[slot] = (FrameInFlight){sample, mirrored};
    p->next_slot = (slot + 1) % FRAMES_IN_FLIGHT;
    return true;
}

// At the desktop's own size, or linked cameras would widen each time that one is fitted to the other.
static void report_movement(Player *p) {
    WireMoved moved = {.look.serial = p->look_serial};
    viewer_block(&p->live.viewer, 0, 0, &moved.look.block);
    if (!p->desktop || player_send(p, MESSAGE_MOVED, &moved, true)) p->moved = false;
}

bool live_turn(Player *p, uint32_t update, int *sleep_ms, Error *error) {
    struct viewer *viewer = &p->live.viewer;
    if (viewer_advance(viewer, now_ms() / 1e3)) p->dirty = p->moved = p->unsaved = true;
    if (p->moved && p->stalled) p->showing = true;
    if (p->moved) report_movement(p);
    if (update & UPDATE_REDRAW) p->dirty = true;
    if (update & UPDATE_AGAIN || viewer_busy(viewer) || p->moved) *sleep_ms = MIN(*sleep_ms, INPUT_MS);

    bool on_screen = p->frontend.acquire && !(update & UPDATE_HIDDEN);
    bool running = p->showing && viewer->has_camera && !p->live.paused && (on_screen || p->desktop);
    if (running && (p->dirty || p->stream.continuous || (on_screen && viewer->navigation.overlay))) {
        *sleep_ms = 0;
        return draw(p, error);
    }
    live_drain(p);
    if (p->trouble.problem) return *error = p->trouble, false;
    if (!viewer_busy(viewer)) viewer_rest(viewer);
    if (!running) return true;
    // The last picture of a movement may have been passed over, or not have been whole.
    struct frame_block block = off_screen_block(p);
    if (p->dirty || mirror_wanted(p, &block)) {
        double wait = p->dirty ? 0 : p->mirror_due_ms - now_ms();
        p->dirty = wait <= 0;
        *sleep_ms = MIN(*sleep_ms, wait > 0 ? (int)wait + 1 : 0);
    }
    return true;
}
