// The Vulkan instance, device and memory. Any vk* function that a source file names is loaded.
#pragma once
#define VK_USE_PLATFORM_ANDROID_KHR
#include <glad/vulkan.h>

#include "support.h"

// Lists that end in NULL. Names that the driver lacks are left out.
typedef struct {
    const char *const *instance, *const *device;
} Extensions;

typedef struct {
    Extensions extensions;
    VkInstance instance;  // lives until gpu_close
    VkPhysicalDevice physical;
    VkPhysicalDeviceMemoryProperties memory;
    WireDescription description;
    uint32_t queue_family;  // graphics and compute
    uint32_t timestamp_bits;
    float tick_ns;
    bool is_cpu;

    VkDevice device;  // made again when a plan needs other features, or after it was lost
    VkQueue queue;
    VkCommandPool commands;
    uint32_t features;
    uint64_t allocated_bytes, peak_bytes;
} Gpu;

typedef struct {
    VkDeviceMemory memory;
    uint64_t bytes;
    void *mapped;
} Allocation;

bool gpu_open(Gpu *gpu, Extensions extensions, Error *error);
bool gpu_start_device(Gpu *gpu, uint32_t features, Error *error);
void gpu_stop_device(Gpu *gpu);
void gpu_close(Gpu *gpu);
bool gpu_has_extension(const Gpu *gpu, const char *device_extension);

// True for VK_SUCCESS. `what` completes "... failed", as in "creating the swapchain".
bool gpu_check(VkResult result, const char *what, Error *error);

// Host memory is mapped and coherent.
bool gpu_allocate(Gpu *gpu, VkMemoryRequirements needs, bool host, const char *name, Allocation *result, Error *error);
void gpu_free(Gpu *gpu, Allocation *allocation);

// Milliseconds between two timestamps, of which only the low bits count and may have wrapped.
float gpu_elapsed_ms(const Gpu *gpu, uint64_t from, uint64_t to);
