#include "gpu.h"

#include "build.h"

#ifdef __ANDROID__
#define VULKAN_LIBRARY "libvulkan.so"
#else
#define VULKAN_LIBRARY "libvulkan.so.1"
#endif

#define DEFINE(name) PFN_##name glad_##name;
VULKAN_CALLS(DEFINE)

enum { MAX_EXTENSIONS = 16 };
static const char FLOAT16_EXTENSION[] = "VK_KHR_shader_float16_int8";
static const VkSubgroupFeatureFlags SUBGROUP_OPERATIONS =
    VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
    VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;

bool gpu_check(VkResult result, const char *what, Error *error) {
    if (result == VK_SUCCESS) return true;
    bool memory = result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
    uint32_t other = result == VK_ERROR_DEVICE_LOST ? PROBLEM_DEVICE_LOST : PROBLEM_VULKAN;
    return fail(error, memory ? PROBLEM_OUT_OF_MEMORY : other, "%s failed with VkResult %d", what, result);
}

// Of the device, or of the instance when there is none.
static bool offered(VkPhysicalDevice physical, const char *name) {
    uint32_t count = 1024;
    VkExtensionProperties *all = allocate(count, sizeof *all);
    VkResult result = physical ? vkEnumerateDeviceExtensionProperties(physical, NULL, &count, all)
                               : vkEnumerateInstanceExtensionProperties(NULL, &count, all);
    bool found = false;
    for (uint32_t i = 0; result >= 0 && i < count; i++) found |= !strcmp(all[i].extensionName, name);
    free(all);
    return found;
}

bool gpu_has_extension(const Gpu *gpu, const char *name) { return offered(gpu->physical, name); }

static uint32_t those_offered(VkPhysicalDevice physical, const char *const *wanted, const char **names) {
    uint32_t count = 0;
    for (; wanted && *wanted && count < MAX_EXTENSIONS - 1; wanted++)
        if (offered(physical, *wanted)) names[count++] = *wanted;
    return count;
}

static bool create_instance(Gpu *gpu, Error *error) {
    void *library = dlopen(VULKAN_LIBRARY, RTLD_NOW);
    PFN_vkGetInstanceProcAddr find =
        library ? (PFN_vkGetInstanceProcAddr)dlsym(library, "vkGetInstanceProcAddr") : NULL;
    if (!find) return fail(error, PROBLEM_NO_VULKAN, VULKAN_LIBRARY " did not load");
#define LOAD(name) glad_##name = (PFN_##name)find(gpu->instance, #name);
    LOAD(vkCreateInstance)
    LOAD(vkEnumerateInstanceExtensionProperties)

    const char *extensions[MAX_EXTENSIONS];
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "Splatscope",
                                     .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application,
                                 .enabledExtensionCount = those_offered(NULL, gpu->extensions.instance, extensions),
                                 .ppEnabledExtensionNames = extensions};
    VkResult result = vkCreateInstance(&info, NULL, &gpu->instance);
    if (result) return fail(error, PROBLEM_NO_VULKAN, "creating the instance failed with VkResult %d", result);
    VULKAN_CALLS(LOAD)
    return true;
}

static bool choose_queue(Gpu *gpu, VkPhysicalDevice physical) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical, &properties);
    VkQueueFamilyProperties families[16];
    uint32_t count = COUNT(families), both = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    for (uint32_t i = 0; i < count && properties.apiVersion >= VK_API_VERSION_1_1; i++) {
        if ((families[i].queueFlags & both) != both) continue;
        gpu->physical = physical;
        gpu->queue_family = i;
        gpu->timestamp_bits = families[i].timestampValidBits;
        return true;
    }
    return false;
}

static void describe(Gpu *gpu) {
    VkPhysicalDeviceSubgroupProperties subgroup = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
    VkPhysicalDeviceMaintenance3Properties maintenance = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES,
                                                          .pNext = &subgroup};
    VkPhysicalDeviceSubgroupSizeControlPropertiesEXT sizes = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT};
    if (gpu_has_extension(gpu, "VK_EXT_subgroup_size_control")) subgroup.pNext = &sizes;
    VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &maintenance};
    vkGetPhysicalDeviceProperties2(gpu->physical, &properties);
    VkPhysicalDeviceShaderFloat16Int8FeaturesKHR half = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES_KHR};
    VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                          .pNext = gpu_has_extension(gpu, FLOAT16_EXTENSION) ? &half : NULL};
    vkGetPhysicalDeviceFeatures2(gpu->physical, &features);
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &gpu->memory);

    const VkPhysicalDeviceLimits *limits = &properties.properties.limits;
    const uint32_t *groups = limits->maxComputeWorkGroupCount;
    bool subgroups = (subgroup.supportedOperations & SUBGROUP_OPERATIONS) == SUBGROUP_OPERATIONS &&
                     subgroup.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT;
    gpu->tick_ns = limits->timestampPeriod;
    gpu->is_cpu = properties.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    snprintf(gpu->description.gpu, sizeof gpu->description.gpu, "%s", properties.properties.deviceName);
    gpu->description.driver_version = properties.properties.driverVersion;
    gpu->description.limits = (WireDeviceLimits){
        .binding_bytes = limits->maxStorageBufferRange,
        .allocation_bytes = maintenance.maxMemoryAllocationSize,
        .storage_buffers = limits->maxPerStageDescriptorStorageBuffers,
        .shared_bytes = limits->maxComputeSharedMemorySize,
        .invocations = limits->maxComputeWorkGroupInvocations,
        .groups = MIN(groups[0], MIN(groups[1], groups[2])),
        .image_size = limits->maxImageDimension2D,
        // A driver that has narrower subgroups than it reports may leave lanes unused.
        .subgroup_size =
            sizes.minSubgroupSize && sizes.minSubgroupSize < subgroup.subgroupSize ? 0 : subgroup.subgroupSize,
        .features = (half.shaderFloat16 ? FEATURE_FLOAT16 : 0) | (subgroups ? FEATURE_SUBGROUPS : 0) |
                    (features.features.shaderStorageBufferArrayDynamicIndexing ? FEATURE_BUFFER_ARRAYS : 0),
    };
}

bool gpu_open(Gpu *gpu, Extensions extensions, Error *error) {
    if (gpu->instance) return true;
    gpu->extensions = extensions;
    TRY(create_instance(gpu, error));
    VkPhysicalDevice all[8];
    uint32_t count = COUNT(all);
    if (vkEnumeratePhysicalDevices(gpu->instance, &count, all) < 0) count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!choose_queue(gpu, all[i])) continue;
        describe(gpu);
        return true;
    }
    gpu_close(gpu);
    return fail(error, PROBLEM_NO_VULKAN, "none of its %u GPUs has Vulkan 1.1", count);
}

bool gpu_start_device(Gpu *gpu, uint32_t features, Error *error) {
    if (features & ~gpu->description.limits.features)
        return fail(error, PROBLEM_OVER_LIMIT, "it needs features %u, and the GPU has %u", features,
                    gpu->description.limits.features);
    const char *extensions[MAX_EXTENSIONS];
    uint32_t count = those_offered(gpu->physical, gpu->extensions.device, extensions);
    if (features & FEATURE_FLOAT16) extensions[count++] = FLOAT16_EXTENSION;
    VkPhysicalDeviceShaderFloat16Int8FeaturesKHR half = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES_KHR, .shaderFloat16 = true};
    VkPhysicalDeviceFeatures core = {.shaderStorageBufferArrayDynamicIndexing = !!(features & FEATURE_BUFFER_ARRAYS)};
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = gpu->queue_family,
                                     .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = features & FEATURE_FLOAT16 ? &half : NULL,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = count,
                               .ppEnabledExtensionNames = extensions,
                               .pEnabledFeatures = &core};
    VkDevice device;
    TRY(gpu_check(vkCreateDevice(gpu->physical, &info, NULL, &device), "creating the device", error));
    gpu->device = device;
    gpu->features = features;
    vkGetDeviceQueue(device, gpu->queue_family, 0, &gpu->queue);
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = gpu->queue_family};
    if (gpu_check(vkCreateCommandPool(device, &pool, NULL, &gpu->commands), "creating a command pool", error))
        return true;
    gpu_stop_device(gpu);
    return false;
}

void gpu_stop_device(Gpu *gpu) {
    if (!gpu->device) return;
    vkDestroyCommandPool(gpu->device, gpu->commands, NULL);
    vkDestroyDevice(gpu->device, NULL);
    gpu->device = NULL;
    gpu->commands = NULL;
}

void gpu_close(Gpu *gpu) {
    gpu_stop_device(gpu);
    if (gpu->instance) vkDestroyInstance(gpu->instance, NULL);
    *gpu = (Gpu){0};
}

// Drivers list the types that have the fewest other properties first.
static uint32_t memory_type(const Gpu *gpu, uint32_t allowed, VkMemoryPropertyFlags wanted) {
    for (uint32_t i = 0; i < gpu->memory.memoryTypeCount; i++) {
        VkMemoryPropertyFlags flags = gpu->memory.memoryTypes[i].propertyFlags;
        if (allowed >> i & 1 && (flags & wanted) == wanted && !(flags & VK_MEMORY_PROPERTY_PROTECTED_BIT)) return i;
    }
    return WIRE_NONE;
}

bool gpu_allocate(Gpu *gpu, VkMemoryRequirements needs, bool host, const char *name, Allocation *result, Error *error) {
    VkMemoryPropertyFlags must = host ? VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT : 0;
    VkMemoryPropertyFlags best = host ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    uint32_t type = memory_type(gpu, needs.memoryTypeBits, must | best);
    if (type == WIRE_NONE) type = memory_type(gpu, needs.memoryTypeBits, must);
    if (type == WIRE_NONE) return fail(error, PROBLEM_VULKAN, "no memory type suits '%s'", name);

    char what[128];
    snprintf(what, sizeof what, "allocating %.1f MB for '%s', on top of %.1f MB,", (double)needs.size / 1e6, name,
             (double)gpu->allocated_bytes / 1e6);
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size,
                                 .memoryTypeIndex = type};
    VkDeviceMemory memory;
    TRY(gpu_check(vkAllocateMemory(gpu->device, &info, NULL, &memory), what, error));
    *result = (Allocation){memory, needs.size, NULL};
    gpu->allocated_bytes += needs.size;
    gpu->peak_bytes = MAX(gpu->peak_bytes, gpu->allocated_bytes);
    return !host || gpu_check(vkMapMemory(gpu->device, memory, 0, VK_WHOLE_SIZE, 0, &result->mapped), what, error);
}

void gpu_free(Gpu *gpu, Allocation *allocation) {
    vkFreeMemory(gpu->device, allocation->memory, NULL);
    gpu->allocated_bytes -= allocation->bytes;
    *allocation = (Allocation){0};
}

float gpu_elapsed_ms(const Gpu *gpu, uint64_t from, uint64_t to) {
    uint64_t mask = gpu->timestamp_bits < 64 ? ((uint64_t)1 << gpu->timestamp_bits) - 1 : UINT64_MAX;
    uint64_t ticks = (to - from) & mask;
    // Timestamps with no work between them may land out of order, which must not read as a wrap.
    return ticks > mask / 2 ? 0 : (float)((double)ticks * gpu->tick_ns / 1e6);
}
