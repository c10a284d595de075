// What the player does with each message of device/wire_messages.py.
#include "state.h"

enum { MAX_BLOBS = 4096 };

Message *weight_message(Player *p, uint32_t type) {
    Executor *ex = &p->executor;
    uint32_t count = ex->plan.header ? ex->plan.header->resources : 0;
    Message *message =
        message_create(type, &(WireWeight){p->gpu.peak_bytes, resident_bytes()}, count * sizeof(wire_u64));
    for (uint32_t i = 0; message && i < count; i++)
        ((wire_u64 *)message_tail(message))[i] = resource_at(ex, i, 0)->allocation.bytes;
    return message;
}

static bool answer(Player *p, Message *message) {
    link_send(p->link, p->desktop, message, false);
    return true;
}

static bool done(Player *p) { return answer(p, message_create(MESSAGE_DONE, NULL, 0)); }

static bool offer(Player *p, Message *message, Error *error) {
    const WireBlobName *blobs = (WireBlobName *)message_tail(message);
    size_t offered = message_tail_bytes(message) / sizeof *blobs;
    if (offered > MAX_BLOBS) return fail(error, PROBLEM_OVER_LIMIT, "a scene cannot have %zu parts", offered);
    uint32_t lacking[MAX_BLOBS], count = 0;
    uint64_t needed = 0;
    for (uint32_t i = 0; i < offered; i++)
        if (!store_has_blob(&p->store, &blobs[i])) lacking[count++] = i, needed += blobs[i].bytes;
    TRY(!count || store_make_room(&p->store, needed, blobs, offered, &p->executor.plan, error));
    Message *reply = message_create(MESSAGE_DONE, NULL, count * sizeof *lacking);
    if (reply) memcpy(message_tail(reply), lacking, count * sizeof *lacking);
    return answer(p, reply);
}

static bool chunk(Player *p, Message *message, Error *error) {
    const WireChunk *it = (WireChunk *)message->body;
    bool stored = store_chunk(&p->store, it, message_tail(message), message_tail_bytes(message), error);
    if (it->offset + message_tail_bytes(message) < it->total) return true;
    return stored && done(p);
}

static bool load(Player *p, const WireBlobName *blob, Error *error) {
    Plan plan;
    uint8_t *data = store_read_blob(&p->store, blob, error);
    bool parsed = data && plan_parse(&plan, data, blob->bytes, error);
    free(data);
    return parsed && player_load(p, &plan, error) && done(p);
}

static bool pause_live_view(Player *p, Error *error) {
    p->live.paused = true;
    live_drain(p);
    if (p->trouble.problem) return *error = p->trouble, false;
    return executor_prepare(&p->executor, error);
}

static bool run(Player *p, const WireRun *it, Error *error) {
    TRY(pause_live_view(p, error));
    bool known = it->list_count >= 1 && it->list_count <= WIRE_MAX_RUN_LISTS;
    for (uint32_t i = 0; known && i < it->list_count; i++) known = it->lists[i] < p->executor.plan.header->lists;
    if (!known) return fail(error, PROBLEM_MALFORMED, "the plan has no such lists");
    WireCost cost;
    TRY(executor_run(&p->executor, &(Work){&it->block, it->lists, it->list_count, it->profile != 0, NULL}, &cost,
                     error));
    return answer(p, message_create(MESSAGE_COST, &cost, 0));
}

static bool read_buffer(Player *p, const WireRead *it, Error *error) {
    Executor *ex = &p->executor;
    TRY(pause_live_view(p, error));
    if (!plan_is_buffer(&ex->plan, it->resource)) return fail(error, PROBLEM_MALFORMED, "the plan has no such buffer");
    TRY(resource_ensure(ex, it->resource, ex->last_slot, error));
    const Resource *buffer = resource_at(ex, it->resource, ex->last_slot);
    size_t bytes = it->offset < buffer->width ? MIN(buffer->width - it->offset, WIRE_CHUNK_BYTES) : 0;
    Message *reply = message_create(MESSAGE_CONTENTS, &(WireContents){buffer->width}, bytes);
    if (!reply || resource_read(ex, buffer, it->offset, message_tail(reply), bytes, error)) return answer(p, reply);
    free(reply);
    return false;
}

static bool keep(Player *p, const WireBlobName *blob, Error *error) {
    uint8_t *data = store_read_blob(&p->store, blob, error);
    size_t bytes = blob->bytes;
    TRY(data);
    const WirePlanHeader *loaded = p->executor.plan.header;
    bool has_loaded = false;
    Plan plan;
    for (size_t at = 0; plan_parse_next(&plan, data, bytes, &at, error); plan_free(&plan))
        has_loaded |= loaded && !memcmp(plan.header->digest, loaded->digest, sizeof loaded->digest);
    bool stored = !error->problem && store_write(&p->store, WIRE_DEPLOYMENT_FILE, data, bytes, error);
    free(data);
    TRY(stored);
    p->kept = has_loaded;
    player_save_view(p);
    return done(p);
}

// Those that get no answer.
static void obey(Player *p, Message *message) {
    struct viewer *viewer = &p->live.viewer;
    switch (message->envelope.type) {
    case MESSAGE_LOOK:
        viewer_look(viewer, &((WireLook *)message->body)->block);
        p->look_serial = ((WireLook *)message->body)->serial;
        p->showing = p->executor.plan.header;
        p->unsaved = true;
        p->moved = false;
        break;
    case MESSAGE_NAVIGATE:
        viewer_configure(viewer, &((WireNavigate *)message->body)->navigation);
        p->unsaved = true;
        break;
    case MESSAGE_FINGER: viewer_touch(viewer, &((WireFinger *)message->body)->touch, now_ms() / 1e3); return;
    case MESSAGE_STREAM: p->stream = *(WireStream *)message->body; break;
    case MESSAGE_RESUME: p->live.paused = false; break;
    case MESSAGE_QUIT:
        if (p->options.frontend) link_hang_up(p->link, p->desktop);
        else player_stop(p);
        return;
    default: link_hang_up(p->link, p->desktop); return;
    }
    p->dirty = true;
}

static bool serve(Player *p, Message *message, Error *error) {
    switch (message->envelope.type) {
    case MESSAGE_DESCRIBE:
        return gpu_open(&p->gpu, p->frontend.extensions, error) &&
               answer(p, message_create(MESSAGE_DESCRIPTION, &p->gpu.description, 0));
    case MESSAGE_OFFER: return offer(p, message, error);
    case MESSAGE_CHUNK: return chunk(p, message, error);
    case MESSAGE_LOAD: return load(p, &((WireLoad *)message->body)->plan, error);
    case MESSAGE_RUN: return run(p, (WireRun *)message->body, error);
    case MESSAGE_READ: return read_buffer(p, (WireRead *)message->body, error);
    case MESSAGE_WEIGH: return answer(p, weight_message(p, MESSAGE_WEIGHT));
    case MESSAGE_KEEP: return keep(p, &((WireKeep *)message->body)->deployment, error);
    default: obey(p, message); return true;
    }
}

void handle_message(Player *p, Message *message) {
    if (message->envelope.type != MESSAGE_CHUNK) store_end_upload(&p->store);  // it was cancelled
    Error error;
    if (serve(p, message, &error)) return;
    player_recover(p, &error);
    player_send(p, MESSAGE_FAILURE, &error, false);
}
