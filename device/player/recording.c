// Turns a pass list into command buffers, which are replayed until a variable changes.
#include "recorder.h"

enum { MAX_UNROLLED_PASSES = 1 << 16, MAX_DESCRIPTORS = 1 << 18 };

static bool has_shader(const WirePassRow *pass) { return pass->type == PASS_DISPATCH || pass->type == PASS_DRAW; }

static bool record_copy(Recorder *r, const WirePassRow *pass) {
    const Resource *from, *to;
    TRY((from = resource(r, pass->source)) && (to = resource(r, pass->target)));
    const WireResourceRow *rows = r->ex->plan.resources;
    uint64_t texel = rows[pass->source].format == FORMAT_RGBA16F ? 8 : 4;
    uint64_t bytes = from->image ? from->width * from->height * texel : from->width;
    if (bytes > to->width)
        return fail(r->error, PROBLEM_MALFORMED, "'%s' does not fit in '%s'", rows[pass->source].name,
                    rows[pass->target].name);
    VkBufferImageCopy pixels = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                .imageExtent = {(uint32_t)from->width, (uint32_t)from->height, 1}};
    if (from->image) vkCmdCopyImageToBuffer(r->commands, from->image, VK_IMAGE_LAYOUT_GENERAL, to->buffer, 1, &pixels);
    else if (bytes) vkCmdCopyBuffer(r->commands, from->buffer, to->buffer, 1, &(VkBufferCopy){0, 0, bytes});
    return true;
}

static void timestamp(Recorder *r, uint32_t stage) {
    Recording *out = r->out;
    if (!out->timestamps) return;
    vkCmdWriteTimestamp(r->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, out->timestamps, out->timestamp_count);
    out->stages[out->timestamp_count++] = stage;
    // Lavapipe reads its clock only at the next barrier, after the next stage's work.
    if (r->ex->gpu->is_cpu)
        vkCmdPipelineBarrier(r->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0, 0,
                             NULL, 0, NULL, 0, NULL);
}

static bool begin_segment(Recorder *r) {
    Segment *segment = &r->out->segments[r->out->segment_count++];
    TRY(commands_begin(r->ex->gpu, &segment->commands, r->error));
    r->commands = segment->commands;
    return true;
}

static bool end_segment(Recorder *r) {
    return gpu_check(vkEndCommandBuffer(r->commands), "recording a list", r->error);
}

static bool record_pass(Recorder *r, uint32_t i) {
    const WirePassRow *pass = &r->passes[i];
    const Resource *target;
    switch (pass->type) {
    case PASS_FILL:
        TRY(target = resource(r, pass->target));
        vkCmdFillBuffer(r->commands, target->buffer, 0, VK_WHOLE_SIZE, pass->value);
        return true;
    case PASS_COPY: return record_copy(r, pass);
    case PASS_BARRIER: commands_barrier(r->commands, false); return true;
    case PASS_STAGE: timestamp(r, r->stage = pass->value); return true;
    case PASS_SPLIT: return end_segment(r) && begin_segment(r);
    case PASS_HOST_SORT:  // its stage is the device's whole wait, so that the stages still add up
        TRY(resource(r, pass->source) && resource(r, pass->target));
        r->out->segments[r->out->segment_count - 1].host_sort = pass;
        commands_barrier(r->commands, true);
        timestamp(r, pass->value);
        TRY(end_segment(r) && begin_segment(r));
        timestamp(r, r->stage);
        commands_barrier(r->commands, false);
        return true;
    default: return record_shader_pass(r, i);
    }
}

static bool record_repeat(Recorder *r, uint32_t i) {
    Executor *ex = r->ex;
    uint64_t rounds = r->passes[i].value ? formula(r, r->passes[i].counts, 0) : 0;
    bool good = true;
    for (uint64_t round = 0; good && round < rounds; round++) {
        ex->variables[VARIABLE_ROUND] = round;
        plan_evaluate(&ex->plan, ex->variables, ex->values);
        for (uint32_t k = 1; good && k <= r->passes[i].value; k++) good = record_pass(r, i + k);
    }
    ex->variables[VARIABLE_ROUND] = 0;
    plan_evaluate(&ex->plan, ex->variables, ex->values);
    return good;
}

// Counts what the list needs once its repeats are unrolled, and makes its pools.
static bool make_pools(Recorder *r, uint32_t *timestamps) {
    uint64_t of_type[PASS_REPEAT + 1] = {0}, of_kind[KIND_STORAGE_BUFFER + 1] = {0}, passes = 0, descriptors = 0,
                                   rounds = 1;
    for (uint32_t i = 0, repeat_ends = 0; i < r->count; i++) {
        const WirePassRow *pass = &r->passes[i];
        if (i >= repeat_ends) rounds = 1;
        of_type[pass->type] += rounds;
        passes += rounds;
        if (pass->type == PASS_REPEAT) {
            rounds = MIN(formula(r, pass->counts, 0), MAX_UNROLLED_PASSES);
            repeat_ends = i + 1 + pass->value;
        }
        for (uint32_t b = 0; has_shader(pass) && b < pass->bindings.count; b++) {
            const WireBindingRow *binding = &r->ex->plan.bindings[pass->bindings.first + b];
            of_kind[binding->kind] += binding->resources.count;
            descriptors += binding->resources.count;
        }
    }
    if (passes > MAX_UNROLLED_PASSES || descriptors > MAX_DESCRIPTORS)
        return fail(r->error, PROBLEM_OVER_LIMIT, "the list '%s' has too many passes",
                    r->ex->plan.lists[r->out->key.list].name);

    Recording *out = r->out;
    Gpu *gpu = r->ex->gpu;
    out->segments = allocate(1 + of_type[PASS_SPLIT] + of_type[PASS_HOST_SORT], sizeof *out->segments);
    VkDescriptorPoolSize sizes[] = {{.type = (int)KIND_SAMPLED_IMAGE},
                                    {.type = (int)KIND_STORAGE_IMAGE},
                                    {.type = (int)KIND_UNIFORM_BUFFER},
                                    {.type = (int)KIND_STORAGE_BUFFER}};
    for (uint32_t k = 0; k < COUNT(sizes); k++) sizes[k].descriptorCount = (uint32_t)of_kind[sizes[k].type] + 1;
    VkDescriptorPoolCreateInfo pool = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, r->count + 1, COUNT(sizes), sizes};
    TRY(gpu_check(vkCreateDescriptorPool(gpu->device, &pool, NULL, &out->descriptors), "creating a pool", r->error));
    if (!out->key.profile || !gpu->timestamp_bits) return true;

    *timestamps = (uint32_t)(2 + of_type[PASS_STAGE] + 2 * of_type[PASS_HOST_SORT]);
    out->stages = allocate(*timestamps, sizeof *out->stages);
    out->ticks = allocate(*timestamps, sizeof *out->ticks);
    VkQueryPoolCreateInfo queries = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = *timestamps};
    return gpu_check(vkCreateQueryPool(gpu->device, &queries, NULL, &out->timestamps), "creating timestamps", r->error);
}

static bool record(Recorder *r) {
    uint32_t timestamps = 0;
    TRY(make_pools(r, &timestamps) && begin_segment(r));
    if (timestamps) vkCmdResetQueryPool(r->commands, r->out->timestamps, 0, timestamps);
    commands_barrier(r->commands, false);
    if (!r->count || r->passes[0].type != PASS_STAGE) timestamp(r, r->stage);
    for (uint32_t i = 0; i < r->count; i++) {
        bool repeats = r->passes[i].type == PASS_REPEAT;
        TRY(repeats ? record_repeat(r, i) : record_pass(r, i));
        if (repeats) i += r->passes[i].value;
    }
    timestamp(r, WIRE_NONE);
    commands_barrier(r->commands, true);
    return end_segment(r);
}

static void destroy(Executor *ex, Recording *it) {
    Gpu *gpu = ex->gpu;
    for (uint32_t i = 0; i < it->segment_count; i++)
        vkFreeCommandBuffers(gpu->device, gpu->commands, 1, &it->segments[i].commands);
    for (uint32_t i = 0; i < ex->plan.lists[it->key.list].passes.count; i++)
        vkDestroyFramebuffer(gpu->device, it->framebuffers[i], NULL);
    vkDestroyDescriptorPool(gpu->device, it->descriptors, NULL);
    vkDestroyQueryPool(gpu->device, it->timestamps, NULL);
    free(it->segments), free(it->framebuffers), free(it->stages), free(it->ticks), free(it);
}

const Recording *recording_for(Executor *ex, RecordingKey key, const Surface *surface, Error *error) {
    for (const Recording *it = ex->recordings; it; it = it->next)
        if (!memcmp(&it->key, &key, sizeof key)) return it;
    WireSpan passes = ex->plan.lists[key.list].passes;
    Recording *it = allocate(1, sizeof *it);
    *it = (Recording){
        .next = ex->recordings, .key = key, .framebuffers = allocate(passes.count, sizeof *it->framebuffers)};
    Recorder recorder = {ex,
                         it,
                         surface,
                         ex->plan.passes + passes.first,
                         passes.count,
                         allocate(passes.count, sizeof(Prepared)),
                         .stage = ex->plan.lists[key.list].stage,
                         .error = error};
    bool recorded = record(&recorder);
    free(recorder.prepared);
    if (recorded) return ex->recordings = it;
    destroy(ex, it);
    return NULL;
}

void recordings_destroy(Executor *ex) {
    for (Recording *it; (it = ex->recordings); destroy(ex, it)) ex->recordings = it->next;
}
