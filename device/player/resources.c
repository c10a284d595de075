// A plan's buffers and images: made when first used, and filled from the store through a small staging buffer.
#include "executor.h"

enum { STAGING_BYTES = 4 << 20 };

static const VkImageSubresourceRange WHOLE_IMAGE = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

bool commands_begin(Gpu *gpu, VkCommandBuffer *commands, Error *error) {
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = gpu->commands,
                                        .commandBufferCount = 1};
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    return gpu_check(vkAllocateCommandBuffers(gpu->device, &info, commands), "allocating a command buffer", error) &&
           gpu_check(vkBeginCommandBuffer(*commands, &begin), "beginning a command buffer", error);
}

void commands_barrier(VkCommandBuffer commands, bool to_host) {
    VkAccessFlags after = to_host ? VK_ACCESS_HOST_READ_BIT : VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT, after};
    VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, all, to_host ? VK_PIPELINE_STAGE_HOST_BIT : all, 0, 1, &barrier, 0, NULL, 0, NULL);
}

static bool once_begin(Gpu *gpu, VkCommandBuffer *commands, Error *error) {
    TRY(commands_begin(gpu, commands, error));
    commands_barrier(*commands, false);
    return true;
}

static bool once_run(Gpu *gpu, VkCommandBuffer commands, Error *error) {
    commands_barrier(commands, true);
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    bool done = gpu_check(vkEndCommandBuffer(commands), "recording a transfer", error) &&
                gpu_check(vkQueueSubmit(gpu->queue, 1, &info, NULL), "submitting a transfer", error) &&
                gpu_check(vkQueueWaitIdle(gpu->queue), "a transfer", error);
    vkFreeCommandBuffers(gpu->device, gpu->commands, 1, &commands);
    return done;
}

static bool copy(Gpu *gpu, const Resource *from, const Resource *to, VkBufferCopy region, Error *error) {
    VkCommandBuffer commands;
    TRY(once_begin(gpu, &commands, error));
    vkCmdCopyBuffer(commands, from->buffer, to->buffer, 1, &region);
    return once_run(gpu, commands, error);
}

static bool create_buffer(Gpu *gpu, Resource *it, uint64_t bytes, bool host, const char *name, Error *error) {
    if (bytes > gpu->description.limits.allocation_bytes)
        return fail(error, PROBLEM_OVER_LIMIT, "the buffer '%s' needs %.0f MB, more than one allocation", name,
                    (double)bytes / 1e6);
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = MAX((bytes + 3) / 4 * 4, 4),
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                        VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    it->width = bytes;
    TRY(gpu_check(vkCreateBuffer(gpu->device, &info, NULL, &it->buffer), "creating a buffer", error));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, it->buffer, &needs);
    TRY(gpu_allocate(gpu, needs, host, name, &it->allocation, error));
    return gpu_check(vkBindBufferMemory(gpu->device, it->buffer, it->allocation.memory, 0), "binding a buffer", error);
}

static bool upload(Executor *ex, const WireResourceRow *row, const Resource *it, Error *error) {
    Extent blob;
    if (row->contents.bytes > it->width)
        return fail(error, PROBLEM_MALFORMED, "the contents of '%s' are larger than it is", row->name);
    if (!store_open_blob(ex->store, &row->contents, &blob))
        return fail(error, PROBLEM_STORAGE, "the contents of '%s' are missing from the store", row->name);
    Resource staging = {0};
    bool good = create_buffer(ex->gpu, &staging, MIN(blob.bytes, STAGING_BYTES), true, "staging", error);
    for (uint64_t at = 0; good && at < blob.bytes; at += STAGING_BYTES) {
        uint64_t bytes = MIN(blob.bytes - at, STAGING_BYTES);
        good = extent_read(&blob, at, staging.allocation.mapped, bytes)
                   ? copy(ex->gpu, &staging, it, (VkBufferCopy){0, at, bytes}, error)
                   : fail(error, PROBLEM_STORAGE, "the contents of '%s' could not be read", row->name);
    }
    resource_destroy(ex->gpu, &staging);
    close(blob.fd);
    return good;
}

static bool make_buffer(Executor *ex, const WireResourceRow *row, Resource *it, Error *error) {
    uint64_t bytes = row->type == RESOURCE_FRAME_BLOCK ? sizeof(struct frame_block)
                     : row->type == RESOURCE_STATUS    ? 4 * WIRE_STATUS_WORDS
                                                       : ex->values[row->width];
    TRY(create_buffer(ex->gpu, it, bytes, row->host || row->type != RESOURCE_BUFFER, row->name, error));
    if (row->contents.bytes < bytes) {
        VkCommandBuffer commands;
        TRY(once_begin(ex->gpu, &commands, error));
        vkCmdFillBuffer(commands, it->buffer, row->contents.bytes / 4 * 4, VK_WHOLE_SIZE, 0);
        TRY(once_run(ex->gpu, commands, error));
    }
    return !row->contents.bytes || upload(ex, row, it, error);
}

// No more than the passes need: on a tiler, storage usage can turn framebuffer compression off.
static VkImageUsageFlags image_usage(const Plan *plan, uint32_t image) {
    VkImageUsageFlags usage =
        VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT;
    for (const WireBindingRow *b = plan->bindings; b < plan->bindings + plan->header->bindings; b++)
        for (uint32_t k = 0; b->kind == KIND_STORAGE_IMAGE && k < b->resources.count; k++)
            if (plan->words[b->resources.first + k] == image) usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    for (const WirePassRow *pass = plan->passes; pass < plan->passes + plan->header->passes; pass++)
        if (pass->type == PASS_DRAW && pass->target == image) usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    return usage;
}

static bool clear_image(Gpu *gpu, VkImage image, Error *error) {
    VkCommandBuffer commands;
    TRY(once_begin(gpu, &commands, error));
    VkImageMemoryBarrier barrier = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                    .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                    .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .image = image,
                                    .subresourceRange = WHOLE_IMAGE};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0,
                         NULL, 1, &barrier);
    vkCmdClearColorImage(commands, image, VK_IMAGE_LAYOUT_GENERAL, &(VkClearColorValue){0}, 1, &WHOLE_IMAGE);
    return once_run(gpu, commands, error);
}

static bool make_image(Executor *ex, uint32_t index, Resource *it, Error *error) {
    const WireResourceRow *row = &ex->plan.resources[index];
    Gpu *gpu = ex->gpu;
    it->width = ex->values[row->width];
    it->height = ex->values[row->height];
    if (!MIN(it->width, it->height) || MAX(it->width, it->height) > gpu->description.limits.image_size)
        return fail(error, PROBLEM_OVER_LIMIT, "the image '%s' cannot be %.0fx%.0f", row->name, (double)it->width,
                    (double)it->height);
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = row->format,
                              .extent = {(uint32_t)it->width, (uint32_t)it->height, 1},
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = image_usage(&ex->plan, index)};
    TRY(gpu_check(vkCreateImage(gpu->device, &info, NULL, &it->image), "creating an image", error));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu->device, it->image, &needs);
    TRY(gpu_allocate(gpu, needs, false, row->name, &it->allocation, error));
    TRY(gpu_check(vkBindImageMemory(gpu->device, it->image, it->allocation.memory, 0), "binding an image", error));
    VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = it->image, .format = row->format,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D, .subresourceRange = WHOLE_IMAGE};
    TRY(gpu_check(vkCreateImageView(gpu->device, &view, NULL, &it->view), "creating an image view", error));
    return clear_image(gpu, it->image, error);
}

Resource *resource_at(Executor *ex, uint32_t index, uint32_t slot) {
    if (index == RESOURCE_FRAME_BLOCK) return &ex->slots[slot].block;
    return index == RESOURCE_STATUS ? &ex->slots[slot].status : &ex->resources[index];
}

bool resource_ensure(Executor *ex, uint32_t index, uint32_t slot, Error *error) {
    const WireResourceRow *row = &ex->plan.resources[index];
    Resource *it = resource_at(ex, index, slot);
    if (it->allocation.memory) return true;
    if (row->type == RESOURCE_IMAGE ? make_image(ex, index, it, error) : make_buffer(ex, row, it, error)) return true;
    resource_destroy(ex->gpu, it);
    return false;
}

bool resource_is_current(const Executor *ex, uint32_t index) {
    const WireResourceRow *row = &ex->plan.resources[index];
    const Resource *it = &ex->resources[index];
    return it->width == ex->values[row->width] &&
           (row->type == RESOURCE_BUFFER || it->height == ex->values[row->height]);
}

bool resource_read(Executor *ex, const Resource *buffer, uint64_t offset, void *to, size_t bytes, Error *error) {
    if (!bytes) return true;
    if (buffer->allocation.mapped) {
        memcpy(to, (const uint8_t *)buffer->allocation.mapped + offset, bytes);
        return true;
    }
    Resource staging = {0};
    bool good = create_buffer(ex->gpu, &staging, bytes, true, "staging", error) &&
                copy(ex->gpu, buffer, &staging, (VkBufferCopy){offset, 0, bytes}, error);
    if (good) memcpy(to, staging.allocation.mapped, bytes);
    resource_destroy(ex->gpu, &staging);
    return good;
}

void resource_destroy(Gpu *gpu, Resource *it) {
    if (it->view) vkDestroyImageView(gpu->device, it->view, NULL);
    if (it->image) vkDestroyImage(gpu->device, it->image, NULL);
    if (it->buffer) vkDestroyBuffer(gpu->device, it->buffer, NULL);
    if (it->allocation.memory) gpu_free(gpu, &it->allocation);
    *it = (Resource){0};
}
