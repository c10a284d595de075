#include "shot.h"

#include <stdio.h>

static VkDevice device;
static uint32_t host_memory_type;

void shot_target(VkPhysicalDevice physical, VkDevice target) {
    VkPhysicalDeviceMemoryProperties memory;
    REAL(GetPhysicalDeviceMemoryProperties)(physical, &memory);
    while (!(memory.memoryTypes[host_memory_type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
        host_memory_type++;
    device = target;
}

static void change_layout(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to) {
    VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .oldLayout = from,
        .newLayout = to,
        .image = image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1},
    };
    VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    REAL(CmdPipelineBarrier)(commands, all, all, 0, 0, NULL, 0, NULL, 1, &barrier);
}

static void copy(VkQueue queue, VkImage image, VkExtent2D extent, VkSemaphore drawn, VkBuffer buffer) {
    VkCommandPool pool;
    VkCommandBuffer commands;
    REAL(CreateCommandPool)(device, &(VkCommandPoolCreateInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO},
                            NULL, &pool);
    VkCommandBufferAllocateInfo one = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
    REAL(AllocateCommandBuffers)(device, &one, &commands);
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    REAL(BeginCommandBuffer)(commands, &begin);
    change_layout(commands, image, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    VkBufferImageCopy whole = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                               .imageExtent = {extent.width, extent.height, 1}};
    REAL(CmdCopyImageToBuffer)(commands, image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, buffer, 1, &whole);
    change_layout(commands, image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    REAL(EndCommandBuffer)(commands);
    VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .waitSemaphoreCount = 1,
        .pWaitSemaphores = &drawn,
        .pWaitDstStageMask = &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
        .commandBufferCount = 1,
        .pCommandBuffers = &commands,
    };
    REAL(QueueSubmit)(queue, 1, &submit, VK_NULL_HANDLE);
    REAL(QueueWaitIdle)(queue);
    REAL(DestroyCommandPool)(device, pool, NULL);
}

void shot_save(VkQueue queue, VkImage image, VkExtent2D extent, VkSemaphore drawn, const char *path) {
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = extent.width * extent.height * 4,
                               .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    VkMemoryRequirements needs;
    VkDeviceMemory memory;
    void *pixels;
    REAL(CreateBuffer)(device, &info, NULL, &buffer);
    REAL(GetBufferMemoryRequirements)(device, buffer, &needs);
    VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, host_memory_type};
    REAL(AllocateMemory)(device, &allocation, NULL, &memory);
    REAL(BindBufferMemory)(device, buffer, memory, 0);
    copy(queue, image, extent, drawn, buffer);
    REAL(MapMemory)(device, memory, 0, info.size, 0, &pixels);
    FILE *file = fopen(path, "wb");
    fwrite(&extent, sizeof extent, 1, file);
    fwrite(pixels, info.size, 1, file);
    fclose(file);
    REAL(DestroyBuffer)(device, buffer, NULL);
    REAL(FreeMemory)(device, memory, NULL);
}
