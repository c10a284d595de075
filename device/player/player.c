// The player's loop, and what it does when no desktop is there to tell it.
#include "state.h"

enum { IDLE_MS = 500, MESSAGES_MS = 100 };

Player *player_create(PlayerOptions options) {
    Player *p = allocate(1, sizeof *p);
    p->options = options;
    if (options.frontend) p->frontend = *options.frontend;
    p->bell = bell_create();
    p->executor = (Executor){.gpu = &p->gpu, .store = &p->store};
    return p;
}

void player_destroy(Player *p) {
    close(p->bell);
    free(p);
}

void player_wake(Player *p) { bell_ring(p->bell); }

void player_stop(Player *p) {
    p->stopping = true;
    player_wake(p);
}

bool player_send(Player *p, uint32_t type, const void *record, bool optional) {
    return p->desktop && link_send(p->link, p->desktop, message_create(type, record, 0), optional);
}

void player_forget_surface(Player *p) {
    live_drain(p);
    executor_forget(&p->executor);
}

static void release_surface(Player *p) {
    if (!p->gpu.device) return;
    executor_forget(&p->executor);
    if (p->frontend.release) p->frontend.release(p->frontend.self, &p->gpu);
}

static void stop_device(Player *p) {
    release_surface(p);
    executor_stop(&p->executor);
}

bool player_load(Player *p, Plan *plan, Error *error) {
    if (!gpu_open(&p->gpu, p->frontend.extensions, error)) {
        plan_free(plan);
        return false;
    }
    if (p->gpu.features != plan->header->features) stop_device(p);
    executor_load(&p->executor, plan);
    p->showing = p->stalled = p->kept = false;
    p->dirty = true;
    p->whole_frames = 0;
    p->trouble = (Error){0};
    p->mirrored_block = (struct frame_block){0};
    return executor_prepare(&p->executor, error);
}

void player_recover(Player *p, const Error *error) {
    executor_forget(&p->executor);
    p->trouble = (Error){0};
    p->dirty = true;
    if (error->problem == PROBLEM_DEVICE_LOST) {
        const Plan *plan = &p->executor.plan;
        store_set_strikes(&p->store, plan, &p->gpu, store_strikes(&p->store, plan, &p->gpu) + 1);
        p->whole_frames = 0;
    }
    // After running out of memory, give it all back before Android ends other apps, or this one.
    if (error->problem == PROBLEM_DEVICE_LOST || error->problem == PROBLEM_OUT_OF_MEMORY) stop_device(p);
}

void player_save_view(Player *p) {
    const struct viewer *viewer = &p->live.viewer;
    if (!p->unsaved || !p->kept || !viewer->has_camera || !p->options.socket_name) return;
    WireStoredView stored = {{WIRE_MAGIC, WIRE_VERSION}, .navigate = {viewer->navigation}};
    viewer_block(viewer, 0, 0, &stored.look.block);
    memcpy(stored.look.block.render_size, viewer->given.render_size, sizeof viewer->given.render_size);
    Error ignored;
    store_write(&p->store, WIRE_VIEW_FILE, &stored, sizeof stored, &ignored);
    p->unsaved = false;
}

static bool restore_view(Player *p, Error *error) {
    size_t bytes = 0;
    WireStoredView *stored = (WireStoredView *)store_read(&p->store, WIRE_VIEW_FILE, &bytes);
    if (!stored) return fail(error, PROBLEM_STORAGE, "nothing has been deployed yet");
    bool good = header_check(stored, bytes, "stored view", error) &&
                (bytes == sizeof *stored || fail(error, PROBLEM_MALFORMED, "the stored view is cut off"));
    if (good) {
        viewer_configure(&p->live.viewer, &stored->navigate.navigation);
        viewer_look(&p->live.viewer, &stored->look.block);
    }
    free(stored);
    return good;
}

// Shows the first plan of the stored deployment that loads, leaving out those that failed here before.
static bool restore(Player *p, Error *error) {
    TRY(restore_view(p, error) && gpu_open(&p->gpu, p->frontend.extensions, error));
    size_t bytes = 0;
    uint8_t *deployment = store_read(&p->store, WIRE_DEPLOYMENT_FILE, &bytes);
    if (!deployment) return fail(error, PROBLEM_STORAGE, "nothing has been deployed yet");
    *error = (Error){PROBLEM_BAD_SHADERS, "the scene's shaders have failed on this phone before"};
    Plan plan;
    Error unreadable = {0};
    for (size_t at = 0; !p->showing && plan_parse_next(&plan, deployment, bytes, &at, &unreadable); plan_free(&plan)) {
        if (store_strikes(&p->store, &plan, &p->gpu) >= MAX_STRIKES) continue;
        if (player_load(p, &plan, error)) p->showing = p->kept = true;
        else player_recover(p, error);
    }
    free(deployment);
    if (unreadable.problem) *error = unreadable;
    return p->showing;
}

static void report_alone(Player *p, const Error *error) {
    if (p->frontend.failed) p->frontend.failed(p->frontend.self, error);
}

static void show_stored(Player *p) {
    Error error;
    p->showing = false;
    if (!restore(p, &error)) report_alone(p, &error);
}

static void live_failed(Player *p, const Error *error) {
    player_recover(p, error);
    release_surface(p);  // an image may have been acquired for the frame
    if (error->problem == PROBLEM_BAD_SHADERS) store_set_strikes(&p->store, &p->executor.plan, &p->gpu, MAX_STRIKES);
    uint32_t strikes = store_strikes(&p->store, &p->executor.plan, &p->gpu);
    if (error->problem == PROBLEM_DEVICE_LOST && strikes && strikes < MAX_STRIKES) return;  // one more try
    bool told = p->stalled;
    p->showing = false;
    p->stalled = error->problem == PROBLEM_OVER_LIMIT;
    if (told && p->stalled && !p->desktop) return;
    if (p->desktop) player_send(p, MESSAGE_LIVE_FAILURE, error, false);
    else if (strikes >= MAX_STRIKES) show_stored(p);
    else report_alone(p, error);
}

static void change_desktop(Player *p, uint32_t desktop) {
    store_end_upload(&p->store);
    player_save_view(p);
    p->desktop = desktop;
    p->alone_since_ms = now_ms();
    p->stream = (WireStream){0};
    p->mirrored_block = (struct frame_block){0};
    p->weight_due_ms = 0;
    p->live.paused = false;
    p->dirty = true;
    for (int i = 0; i < FRAMES_IN_FLIGHT; i++) p->frames[i].mirrored = false;
    // A benchmark or a self-test may have left a plan of its own behind.
    if (!desktop && p->options.frontend && !(p->showing && p->kept)) show_stored(p);
}

// True if it stopped with messages left, so that the screen keeps moving during an upload.
static bool serve_desktop(Player *p) {
    uint32_t desktop = link_desktop(p->link);
    if (desktop != p->desktop) change_desktop(p, desktop);
    double until = now_ms() + MESSAGES_MS;
    for (Message *message; !p->stopping && (message = link_take(p->link, p->desktop));) {
        handle_message(p, message);
        free(message);
        if (now_ms() > until) return true;
    }
    if (!p->desktop && p->options.linger_ms && now_ms() - p->alone_since_ms > p->options.linger_ms) player_stop(p);
    return false;
}

void player_run(Player *p) {
    store_open(&p->store, p->options.store, &p->frontend);
    if (p->options.socket_name) p->link = link_start(p->options.socket_name, p->options.frontend, p->bell);
    p->alone_since_ms = now_ms();
    if (p->options.frontend) show_stored(p);

    while (!p->stopping) {
        int sleep_ms = p->link && serve_desktop(p) ? 0 : IDLE_MS;
        uint32_t update = p->frontend.update ? p->frontend.update(p->frontend.self, &p->gpu, &p->live) : 0;
        if (update & UPDATE_HIDDEN && !p->desktop) player_save_view(p);  // Android may end the app without a word
        Error error;
        if (!p->stopping && !live_turn(p, update, &sleep_ms, &error)) live_failed(p, &error), sleep_ms = 0;
        if (poll(&(struct pollfd){p->bell, POLLIN, 0}, 1, p->stopping ? 0 : sleep_ms) > 0) bell_clear(p->bell);
    }

    store_end_upload(&p->store);
    player_save_view(p);
    release_surface(p);
    executor_destroy(&p->executor);
    if (p->gpu.instance && p->frontend.close) p->frontend.close(p->frontend.self, &p->gpu);
    gpu_close(&p->gpu);
    if (p->link) link_stop(p->link);
}
