// Turns a pass list into command buffers, which are replayed until a variable changes.
#include "executor.h"

enum { MAX_UNROLLED_PASSES = 1 << 16, MAX_DESCRIPTORS = 1 << 18 };

// What a dispatch or a draw needs, made once however often it is repeated.
typedef struct {
    const Pipeline *pipeline;
    VkDescriptorSet set;
    VkExtent2D extent;
} Prepared;

typedef struct {
    Executor *ex;
    Recording *out;
    const Surface *surface;
    const WirePassRow *passes;
    uint32_t count;
    Prepared *prepared;
    VkCommandBuffer commands;
    uint32_t stage;
    Error *error;
} Recorder;

static const Resource *resource(Recorder *r, uint32_t index) {
    return resource_ensure(r->ex, index, r->out->key.slot, r->error) ? resource_at(r->ex, index, r->out->key.slot) : NULL;
}

static uint64_t formula(const Recorder *r, WireSpan span, uint32_t i) { return r->ex->values[r->ex->plan.words[span.first + i]]; }

static bool has_shader(const WirePassRow *pass) { return pass->type == PASS_DISPATCH || pass->type == PASS_DRAW; }

static bool write_descriptor(Recorder *r, VkDescriptorSet set, const WireBindingRow *binding, uint32_t element) {
    const Plan *plan = &r->ex->plan;
    uint32_t index = plan->words[binding->resources.first + element];
    const Resource *it = resource(r, index);
    TRY(it);
    if (it->buffer && it->width > MIN(plan->header->binding_bytes, r->ex->gpu->description.limits.binding_bytes))
        return fail(r->error, PROBLEM_OVER_LIMIT, "the buffer '%s' needs %.1f MB, more than one binding",
                    plan->resources[index].name, (double)it->width / 1e6);
    VkWriteDescriptorSet write = {
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, NULL, set, binding->number, element, 1, binding->kind,
        .pImageInfo = &(VkDescriptorImageInfo){r->ex->sampler, it->view, VK_IMAGE_LAYOUT_GENERAL},
        .pBufferInfo = &(VkDescriptorBufferInfo){it->buffer, 0, VK_WHOLE_SIZE}};
    vkUpdateDescriptorSets(r->ex->gpu->device, 1, &write, 0, NULL);
    return true;
}

static bool prepare(Recorder *r, uint32_t i) {
    const WirePassRow *pass = &r->passes[i];
    Prepared *it = &r->prepared[i];
    VkDevice device = r->ex->gpu->device;
    Surface target = {0};
    if (pass->target == RESOURCE_SURFACE) {
        if (!r->surface) return fail(r->error, PROBLEM_MALFORMED, "a list draws on the screen, and there is none");
        target = *r->surface;
    } else if (pass->type == PASS_DRAW) {
        const Resource *image = resource(r, pass->target);
        TRY(image);
        target = (Surface){image->view, r->ex->plan.resources[pass->target].format,
                           .extent = {(uint32_t)image->width, (uint32_t)image->height}};
    }
    TRY(it->pipeline = pipeline_for(r->ex, pass, target.format, r->error));
    it->extent = target.extent;
    VkFramebufferCreateInfo framebuffer = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, NULL, 0, it->pipeline->render_pass,
                                           1, &target.view, target.extent.width, target.extent.height, 1};
    if (pass->type == PASS_DRAW)
        TRY(gpu_check(vkCreateFramebuffer(device, &framebuffer, NULL, &r->out->framebuffers[i]), "creating a framebuffer", r->error));

    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, r->out->descriptors, 1,
                                       &it->pipeline->set_layout};
    TRY(gpu_check(vkAllocateDescriptorSets(device, &set, &it->set), "allocating descriptors", r->error));
    for (uint32_t b = 0; b < pass->bindings.count; b++) {
        const WireBindingRow *binding = &r->ex->plan.bindings[pass->bindings.first + b];
        for (uint32_t k = 0; k < binding->resources.count; k++) TRY(write_descriptor(r, it->set, binding, k));
    }
    return true;
}

static bool record_shader_pass(Recorder *r, uint32_t i) {
    const WirePassRow *pass = &r->passes[i];
    const Prepared *it = &r->prepared[i];
    TRY(it->pipeline || prepare(r, i));
    bool draws = pass->type == PASS_DRAW;
    const char *name = r->ex->plan.pipelines[pass->value].name;

    const Resource *indirect = NULL;
    uint32_t counts[3] = {0}, push[WIRE_PUSH_BYTES / 4] = {0};
    if (pass->source != WIRE_NONE) {
        TRY(indirect = resource(r, pass->source));
        if (pass->offset + (draws ? sizeof(VkDrawIndirectCommand) : sizeof(VkDispatchIndirectCommand)) > indirect->width)
            return fail(r->error, PROBLEM_MALFORMED, "the counts of '%s' lie outside their buffer", name);
    }
    uint32_t most = draws ? UINT32_MAX : MIN(r->ex->plan.header->groups, r->ex->gpu->description.limits.groups);
    for (uint32_t k = 0; !indirect && k < pass->counts.count; k++) {
        uint64_t count = formula(r, pass->counts, k);
        if (count > most)
            return fail(r->error, PROBLEM_OVER_LIMIT, "'%s' needs %.0f groups, more than %u", name, (double)count, most);
        counts[k] = (uint32_t)count;
    }
    for (uint32_t k = 0; k < pass->push.count; k++) push[k] = (uint32_t)formula(r, pass->push, k);

    VkPipelineBindPoint point = draws ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;
    VkShaderStageFlags stages = draws ? VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_COMPUTE_BIT;
    VkRect2D area = {.extent = it->extent};
    VkRenderPassBeginInfo begin = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, NULL, it->pipeline->render_pass,
                                   r->out->framebuffers[i], area, 1, &(VkClearValue){.color.float32 = {0}}};
    if (draws) vkCmdBeginRenderPass(r->commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdBindPipeline(r->commands, point, it->pipeline->pipeline);
    vkCmdBindDescriptorSets(r->commands, point, it->pipeline->layout, 0, 1, &it->set, 0, NULL);
    vkCmdPushConstants(r->commands, it->pipeline->layout, stages, 0, sizeof push, push);
    if (draws) {
        vkCmdSetViewport(r->commands, 0, 1, &(VkViewport){0, 0, (float)area.extent.width, (float)area.extent.height, 0, 1});
        vkCmdSetScissor(r->commands, 0, 1, &area);
        if (indirect) vkCmdDrawIndirect(r->commands, indirect->buffer, pass->offset, 1, 0);
        else vkCmdDraw(r->commands, counts[0], 1, 0, 0);
        vkCmdEndRenderPass(r->commands);
    } else if (indirect) {
        vkCmdDispatchIndirect(r->commands, indirect->buffer, pass->offset);
    } else {
        vkCmdDispatch(r->commands, counts[0], counts[1], counts[2]);
    }
    return true;
}

static bool record_copy(Recorder *r, const WirePassRow *pass) {
    const Resource *from, *to;
    TRY((from = resource(r, pass->source)) && (to = resource(r, pass->target)));
    const WireResourceRow *rows = r->ex->plan.resources;
    uint64_t texel = rows[pass->source].format == FORMAT_RGBA16F ? 8 : 4;
    uint64_t bytes = from->image ? from->width * from->height * texel : from->width;
    if (bytes > to->width)
        return fail(r->error, PROBLEM_MALFORMED, "'%s' does not fit in '%s'", rows[pass->source].name, rows[pass->target].name);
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

static bool end_segment(Recorder *r) { return gpu_check(vkEndCommandBuffer(r->commands), "recording a list", r->error); }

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
    uint64_t of_type[PASS_REPEAT + 1] = {0}, of_kind[KIND_STORAGE_BUFFER + 1] = {0}, passes = 0, descriptors = 0, rounds = 1;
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
        return fail(r->error, PROBLEM_OVER_LIMIT, "the list '%s' has too many passes", r->ex->plan.lists[r->out->key.list].name);

    Recording *out = r->out;
    Gpu *gpu = r->ex->gpu;
    out->segments = allocate(1 + of_type[PASS_SPLIT] + of_type[PASS_HOST_SORT], sizeof *out->segments);
    VkDescriptorPoolSize sizes[] = {{.type = (int)KIND_SAMPLED_IMAGE}, {.type = (int)KIND_STORAGE_IMAGE},
                                    {.type = (int)KIND_UNIFORM_BUFFER}, {.type = (int)KIND_STORAGE_BUFFER}};
    for (uint32_t k = 0; k < COUNT(sizes); k++) sizes[k].descriptorCount = (uint32_t)of_kind[sizes[k].type] + 1;
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, r->count + 1, COUNT(sizes), sizes};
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
    for (uint32_t i = 0; i < it->segment_count; i++) vkFreeCommandBuffers(gpu->device, gpu->commands, 1, &it->segments[i].commands);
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
    *it = (Recording){.next = ex->recordings, .key = key, .framebuffers = allocate(passes.count, sizeof *it->framebuffers)};
    Recorder recorder = {ex, it, surface, ex->plan.passes + passes.first, passes.count,
                         allocate(passes.count, sizeof(Prepared)), .stage = ex->plan.lists[key.list].stage, .error = error};
    bool recorded = record(&recorder);
    free(recorder.prepared);
    if (recorded) return ex->recordings = it;
    destroy(ex, it);
    return NULL;
}

void recordings_destroy(Executor *ex) {
    for (Recording *it; (it = ex->recordings); destroy(ex, it)) ex->recordings = it->next;
}
