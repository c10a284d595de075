// The real driver, with a compiler that crashes whenever half floats are enabled.
#include <dlfcn.h>
#include <glad/vulkan.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static PFN_vkCreateDevice create_device;
static PFN_vkCreateComputePipelines compile;
static int half_floats;

static VkResult CreateDevice(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info, void *allocator, VkDevice *out) {
    half_floats = info->pNext != NULL;
    return create_device(gpu, info, allocator, out);
}

static VkResult CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count, void *info, void *a,
                                       void *out) {
    if (half_floats) raise(SIGSEGV);
    return compile(device, cache, count, info, a, out);
}

void *find(void *instance, const char *name) __asm__("vkGetInstanceProcAddr");
void *find(void *instance, const char *name) {
    PFN_vkGetInstanceProcAddr real = dlsym(dlopen(getenv("REAL_VULKAN"), RTLD_NOW), "vkGetInstanceProcAddr");
    void *found = real(instance, name);
    if (!strcmp(name, "vkCreateDevice")) return create_device = found, CreateDevice;
    if (!strcmp(name, "vkCreateComputePipelines")) return compile = found, CreateComputePipelines;
    return found;
}
