#include "executor.h"

// What the LOAD list sees, since no frame has come yet.
static const struct frame_block FIRST_BLOCK = {
    {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}, {1, 1, 0.5f, 0.5f}, {1, 1}, {1, 1}, {4, 4}, .near = 0.2f};

void executor_forget(Executor *ex) {
    if (!ex->gpu->device) return;
    vkDeviceWaitIdle(ex->gpu->device);
    recordings_destroy(ex);
    for (int i = 0; i < FRAMES_IN_FLIGHT; i++) ex->slots[i].busy = false;
}

bool executor_must_resize(Executor *ex, const struct frame_block *block) {
    ex->wanted[VARIABLE_WIDTH] = block->output_size[0];
    ex->wanted[VARIABLE_HEIGHT] = block->output_size[1];
    ex->wanted[VARIABLE_MIRROR_WIDTH] = block->mirror_size[0];
    ex->wanted[VARIABLE_MIRROR_HEIGHT] = block->mirror_size[1];
    return memcmp(ex->wanted, ex->variables, sizeof ex->wanted);
}

static void resize(Executor *ex) {
    executor_forget(ex);
    memcpy(ex->variables, ex->wanted, sizeof ex->wanted);
    plan_evaluate(&ex->plan, ex->variables, ex->values);
    for (uint32_t i = RESOURCE_BUFFER; i < ex->plan.header->resources; i++)
        if (!resource_is_current(ex, i)) resource_destroy(ex->gpu, &ex->resources[i]);
}

static bool same_contents(const WireResourceRow *a, const WireResourceRow *b) {
    return a->contents.bytes && a->host == b->host && !memcmp(&a->contents, &b->contents, sizeof a->contents);
}

void executor_load(Executor *ex, Plan *plan) {
    executor_forget(ex);
    pipelines_destroy(ex);
    Resource *resources = allocate(plan->header->resources, sizeof *resources);
    for (uint32_t old = 0; ex->plan.header && old < ex->plan.header->resources; old++) {
        for (uint32_t i = 0; ex->resources[old].buffer && i < plan->header->resources; i++) {
            if (resources[i].buffer || !same_contents(&ex->plan.resources[old], &plan->resources[i])) continue;
            resources[i] = ex->resources[old];
            ex->resources[old] = (Resource){0};
        }
        resource_destroy(ex->gpu, &ex->resources[old]);
    }
    free(ex->resources), free(ex->values), free(ex->scratch.memory);
    plan_free(&ex->plan);
    ex->plan = *plan;
    *plan = (Plan){0};
    ex->resources = resources;
    ex->values = allocate(ex->plan.header->nodes, sizeof *ex->values);
    ex->scratch = (Scratch){0};
    ex->ready = false;
    for (uint32_t i = 0; i < ex->plan.header->variables; i++)
        ex->wanted[FIRST_PLAN_VARIABLE + i] = ex->plan.variables[i].initial;
    executor_must_resize(ex, &FIRST_BLOCK);
    resize(ex);
    ex->gpu->peak_bytes = ex->gpu->allocated_bytes;
}

static bool start_device(Executor *ex, Error *error) {
    TRY(gpu_start_device(ex->gpu, ex->plan.header->features, error));
    VkDevice device = ex->gpu->device;
    VkSamplerAddressMode clamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    VkSamplerCreateInfo sampler = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                   .magFilter = VK_FILTER_LINEAR,
                                   .minFilter = VK_FILTER_LINEAR,
                                   .addressModeU = clamp,
                                   .addressModeV = clamp,
                                   .addressModeW = clamp};
    TRY(gpu_check(vkCreateSampler(device, &sampler, NULL, &ex->sampler), "creating the sampler", error));
    VkPipelineCacheCreateInfo cache = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO};
    TRY(gpu_check(vkCreatePipelineCache(device, &cache, NULL, &ex->cache), "creating the pipeline cache", error));
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    for (int i = 0; i < FRAMES_IN_FLIGHT; i++)
        TRY(gpu_check(vkCreateFence(device, &fence, NULL, &ex->slots[i].fence), "creating a fence", error));
    return true;
}

// Now, so that a shader that the driver refuses fails the load and not the live view.
static bool compile_frame(Executor *ex, Error *error) {
    uint32_t frame = plan_find_list(&ex->plan, WIRE_FRAME);
    for (uint32_t i = 0; frame != WIRE_NONE && i < ex->plan.lists[frame].passes.count; i++) {
        const WirePassRow *pass = &ex->plan.passes[ex->plan.lists[frame].passes.first + i];
        if (pass->type == PASS_DISPATCH) TRY(pipeline_for(ex, pass, VK_FORMAT_UNDEFINED, error));
        if (pass->type == PASS_DRAW && pass->target != RESOURCE_SURFACE)
            TRY(pipeline_for(ex, pass, ex->plan.resources[pass->target].format, error));
    }
    return true;
}

bool executor_prepare(Executor *ex, Error *error) {
    if (ex->ready) return true;
    if (!ex->plan.header) return fail(error, PROBLEM_MALFORMED, "no plan is loaded");
    if (!ex->gpu->device && !start_device(ex, error)) {
        executor_stop(ex);
        return false;
    }
    for (uint32_t i = 0; i < ex->plan.header->resources; i++)
        if (ex->plan.resources[i].contents.bytes) TRY(resource_ensure(ex, i, 0, error));
    TRY(compile_frame(ex, error));
    uint32_t load = plan_find_list(&ex->plan, WIRE_LOAD);
    WireCost cost;
    TRY(load == WIRE_NONE || executor_run(ex, &(Work){&FIRST_BLOCK, &load, .count = 1}, &cost, error));
    return ex->ready = true;
}

void executor_stop(Executor *ex) {
    Gpu *gpu = ex->gpu;
    if (!gpu->device) return;
    executor_forget(ex);
    pipelines_destroy(ex);
    for (uint32_t i = 0; i < ex->plan.header->resources; i++) resource_destroy(gpu, &ex->resources[i]);
    for (Slot *slot = ex->slots; slot < ex->slots + FRAMES_IN_FLIGHT; slot++) {
        resource_destroy(gpu, &slot->block);
        resource_destroy(gpu, &slot->status);
        vkDestroyFence(gpu->device, slot->fence, NULL);
        slot->fence = NULL;
    }
    vkDestroySampler(gpu->device, ex->sampler, NULL);
    vkDestroyPipelineCache(gpu->device, ex->cache, NULL);
    ex->sampler = NULL, ex->cache = NULL;
    gpu_stop_device(gpu);
    ex->ready = false;
}

void executor_destroy(Executor *ex) {
    executor_stop(ex);
    free(ex->resources), free(ex->values), free(ex->scratch.memory);
    plan_free(&ex->plan);
}

static bool wait_for(Gpu *gpu, VkFence fence, Error *error) {
    return gpu_check(vkWaitForFences(gpu->device, 1, &fence, true, UINT64_MAX), "drawing a frame", error);
}

static bool submit_list(Executor *ex, Slot *slot, const Recording *list, const Surface *surface, bool last_list,
                        Error *error) {
    Gpu *gpu = ex->gpu;
    for (uint32_t i = 0; i < list->segment_count; i++) {
        const WirePassRow *sort = list->segments[i].host_sort;
        bool last = i + 1 == list->segment_count;
        // The whole list waits for the image, so that its timestamps leave the wait out.
        VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             NULL,
                             surface && !i,
                             surface ? &surface->acquired : NULL,
                             &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
                             1,
                             &list->segments[i].commands,
                             surface && last,
                             surface ? &surface->drawn : NULL};
        VkFence fence = sort || (last && last_list) ? slot->fence : NULL;
        TRY(!fence || gpu_check(vkResetFences(gpu->device, 1, &fence), "resetting a fence", error));
        TRY(gpu_check(vkQueueSubmit(gpu->queue, 1, &info, fence), "submitting a frame", error));
        if (!sort) continue;
        const Resource *keys = &ex->resources[sort->source], *indices = &ex->resources[sort->target];
        TRY(wait_for(gpu, fence, error));
        TRY(host_sort(keys->allocation.mapped, keys->width, indices->allocation.mapped, indices->width, &ex->scratch,
                      error));
    }
    return true;
}

bool executor_submit(Executor *ex, uint32_t index, const Work *work, Error *error) {
    Slot *slot = &ex->slots[index];
    slot->started_ms = now_ms();
    if (executor_must_resize(ex, work->block)) resize(ex);
    TRY(resource_ensure(ex, RESOURCE_FRAME_BLOCK, index, error) && resource_ensure(ex, RESOURCE_STATUS, index, error));
    memcpy(slot->block.allocation.mapped, work->block, sizeof *work->block);
    memset(slot->status.allocation.mapped, 0, slot->status.width);
    slot->count = work->count;
    for (uint32_t i = 0; i < work->count; i++) {
        const Surface *surface = i + 1 == work->count ? work->surface : NULL;
        RecordingKey key = {surface ? surface->view : NULL, work->lists[i], index, i, work->profile};
        TRY(slot->recordings[i] = recording_for(ex, key, surface, error));
    }
    for (uint32_t i = 0; i < work->count; i++) {
        bool last = i + 1 == work->count;
        TRY(submit_list(ex, slot, slot->recordings[i], last ? work->surface : NULL, last, error));
    }
    ex->last_slot = index;
    return slot->busy = true;
}

static void accumulate(float *total, float ms) { *total = MAX(*total, 0) + ms; }

static bool read_timestamps(Gpu *gpu, const Recording *list, WireCost *cost, Error *error) {
    if (!list->timestamps) return true;
    uint32_t count = list->timestamp_count;
    TRY(gpu_check(
        vkGetQueryPoolResults(gpu->device, list->timestamps, 0, count, count * sizeof *list->ticks, list->ticks,
                              sizeof *list->ticks, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "reading timestamps", error));
    for (uint32_t i = 0; i + 1 < count; i++) {
        float ms = gpu_elapsed_ms(gpu, list->ticks[i], list->ticks[i + 1]);
        accumulate(&cost->gpu_ms, ms);
        if (list->stages[i] != WIRE_NONE) accumulate(&cost->stage_ms[list->stages[i]], ms);
    }
    return true;
}

bool executor_collect(Executor *ex, uint32_t index, WireCost *cost, bool *whole, Error *error) {
    Slot *slot = &ex->slots[index];
    slot->busy = false;
    TRY(wait_for(ex->gpu, slot->fence, error));
    // With two frames in flight, the time that one spent queued behind the other is not its own.
    double now = now_ms();
    *cost = (WireCost){.frame_ms = (float)(now - MAX(slot->started_ms, ex->finished_ms)), .gpu_ms = -1};
    ex->finished_ms = now;
    for (uint32_t i = 0; i < WIRE_MAX_STAGES; i++) cost->stage_ms[i] = -1;
    for (uint32_t i = 0; i < slot->count; i++) TRY(read_timestamps(ex->gpu, slot->recordings[i], cost, error));

    const uint32_t *status = slot->status.allocation.mapped;
    memcpy(cost->counters, status + WIRE_FIRST_COUNTER, sizeof cost->counters);
    *whole = true;
    for (uint32_t i = 0; i < ex->plan.header->variables; i++) {
        const WireVariableRow *variable = &ex->plan.variables[i];
        if (status[i] <= ex->variables[FIRST_PLAN_VARIABLE + i]) continue;
        if (status[i] > variable->limit)
            return fail(error, PROBLEM_OVER_LIMIT, "the view needs %u for '%s', whose limit is %.0f", status[i],
                        variable->name, (double)variable->limit);
        ex->wanted[FIRST_PLAN_VARIABLE + i] = MAX(ex->wanted[FIRST_PLAN_VARIABLE + i], status[i]);
        *whole = false;
    }
    return true;
}

bool executor_run(Executor *ex, const Work *work, WireCost *cost, Error *error) {
    for (bool whole = false; !whole;)
        TRY(executor_submit(ex, 0, work, error) && executor_collect(ex, 0, cost, &whole, error));
    return true;
}
