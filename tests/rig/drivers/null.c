// A Vulkan driver that runs no shader: it only fills, copies and counts time. Every object is a heap block,
// so the sanitizers see a leak, a double free or a copy out of bounds. Its clock is the OnePlus 12R's: 48
// bits that are about to wrap, under junk. Each timestamp is a millisecond after the last.
#include <glad/vulkan.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

// As in host.py: a first specialisation constant, and a word to fill with.
enum { CRASHES_THE_COMPILER = 0xC0DE, REFUSED = 0xBAD, LOSES_THE_DEVICE = 0x1057 };
enum { MOST_STEPS = 32, TICKS_A_MILLISECOND = 19200 };

typedef struct {
    uint64_t bytes;
    char *data;
} Block;
typedef struct {
    char *to, *from;
    uint64_t bytes;
    uint32_t word;
} Step;
typedef struct {
    uint32_t count;
    Step steps[MOST_STEPS];
} Commands;

static uint64_t allocated, clock_ticks = (1ull << 48) - 3 * TICKS_A_MILLISECOND / 2;
static int lost;

static int nothing(void) { return VK_SUCCESS; }
static int make(void **out, uint64_t bytes) {
    return *out = calloc(1, sizeof(Block)), ((Block *)*out)->bytes = bytes, 0;
}
static int create(void *device, void *info, void *allocator, void **out) { return make(out, 0); }
static void destroy(void *device, void *object) { free(object); }
static int CreateInstance(void *info, void *allocator, void **out) { return make(out, 0); }
static int CreateDevice(void *gpu, void *info, void *allocator, void **out) { return lost = 0, make(out, 0); }
static int CreateBuffer(void *d, VkBufferCreateInfo *info, void *a, void **out) { return make(out, info->size); }
static int CreateImage(void *d, VkImageCreateInfo *info, void *a, void **out) {
    return make(out, 8ull * info->extent.width * info->extent.height);
}
static int EnumerateInstanceExtensionProperties(void *layer, uint32_t *count) { return *count = 0; }
static int EnumerateDeviceExtensionProperties(void *gpu, void *layer, uint32_t *count) { return *count = 0; }
static int EnumeratePhysicalDevices(void *instance, uint32_t *count, void **out) {
    return *count = 1, *out = instance, 0;
}

static void GetPhysicalDeviceProperties(void *gpu, VkPhysicalDeviceProperties *out) {
    *out = (VkPhysicalDeviceProperties){VK_API_VERSION_1_1, .deviceName = "null",
                                        .limits = {.maxImageDimension2D = 16384,
                                                   .maxStorageBufferRange = 128 << 20,
                                                   .maxComputeSharedMemorySize = 32768,
                                                   .maxPerStageDescriptorStorageBuffers = 32,
                                                   .maxComputeWorkGroupCount = {65535, 65535, 65535},
                                                   .maxComputeWorkGroupInvocations = 1024,
                                                   .timestampPeriod = 1e6f / TICKS_A_MILLISECOND}};
}
static void GetPhysicalDeviceProperties2(void *gpu, VkPhysicalDeviceProperties2 *out) {
    GetPhysicalDeviceProperties(gpu, &out->properties);
    ((VkPhysicalDeviceMaintenance3Properties *)out->pNext)->maxMemoryAllocationSize = 1 << 30;
}
static void GetPhysicalDeviceFeatures2(void *gpu, VkPhysicalDeviceFeatures2 *out) {
    out->features.shaderStorageBufferArrayDynamicIndexing = 1;
}
static void GetPhysicalDeviceQueueFamilyProperties(void *gpu, uint32_t *count, VkQueueFamilyProperties *out) {
    *count = 1,
    *out = (VkQueueFamilyProperties){VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 1, .timestampValidBits = 48};
}
static void GetPhysicalDeviceMemoryProperties(void *gpu, VkPhysicalDeviceMemoryProperties *out) {
    *out = (VkPhysicalDeviceMemoryProperties){.memoryTypeCount = 2, .memoryTypes = {{1, 0}, {1 | 2 | 4, 0}}};
}

static void requirements(void *device, Block *it, VkMemoryRequirements *out) {
    *out = (VkMemoryRequirements){it->bytes, 4, 3};
}
static int AllocateMemory(void *device, VkMemoryAllocateInfo *info, void *allocator, Block **out) {
    const char *megabytes = getenv("NULL_HEAP_MB");
    if (megabytes && allocated + info->allocationSize > (uint64_t)atoi(megabytes) << 20)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    make((void **)out, info->allocationSize);
    (*out)->data = malloc(info->allocationSize);
    allocated += info->allocationSize;
    return VK_SUCCESS;
}
static void FreeMemory(void *device, Block *memory) { allocated -= memory->bytes, free(memory->data), free(memory); }
static int MapMemory(void *d, Block *memory, uint64_t at, uint64_t bytes, int flags, void **out) {
    return *out = memory->data, 0;
}
static int BindBufferMemory(void *device, Block *buffer, Block *memory) { return buffer->data = memory->data, 0; }

static int compile(const VkSpecializationInfo *constants, void **out) {
    uint32_t first = constants->dataSize ? *(const uint32_t *)constants->pData : 0;
    if (first == CRASHES_THE_COMPILER && !getenv("NULL_NEVER_CRASHES")) raise(SIGSEGV);
    return first == REFUSED ? VK_ERROR_UNKNOWN : make(out, 0);
}
static int CreateComputePipelines(void *d, void *cache, int count, VkComputePipelineCreateInfo *info, void *a,
                                  void **out) {
    return compile(info->stage.pSpecializationInfo, out);
}
static int CreateGraphicsPipelines(void *d, void *cache, int count, VkGraphicsPipelineCreateInfo *info, void *a,
                                   void **out) {
    return compile(info->pStages->pSpecializationInfo, out);
}
static int CreateShaderModule(void *device, VkShaderModuleCreateInfo *info, void *allocator, void **out) {
    return make(out, info->pCode[0] + info->pCode[info->codeSize / 4 - 1]);
}

static int AllocateCommandBuffers(void *device, void *info, void **out) {
    return *out = calloc(1, sizeof(Commands)), 0;
}
static void FreeCommandBuffers(void *device, void *pool, int count, void **commands) { free(*commands); }
static void add(Commands *commands, Step step) {
    if (commands->count < MOST_STEPS) commands->steps[commands->count++] = step;
}
static void CmdFillBuffer(Commands *commands, Block *to, uint64_t at, uint64_t whole, uint32_t word) {
    add(commands, (Step){to->data + at, NULL, to->bytes - at, word});
}
static void CmdCopyBuffer(Commands *commands, Block *from, Block *to, int count, VkBufferCopy *part) {
    add(commands, (Step){to->data + part->dstOffset, from->data + part->srcOffset, part->size, 0});
}
static void CmdCopyImageToBuffer(Commands *commands, void *image, int layout, Block *to, int count,
                                 VkBufferImageCopy *part) {
    add(commands, (Step){to->data, NULL, 4ull * part->imageExtent.width * part->imageExtent.height, 0});
}
static void CmdWriteTimestamp(Commands *commands, int stage, Block *pool, uint32_t index) {
    if (index >= pool->bytes) abort();
}
static int CreateQueryPool(void *d, VkQueryPoolCreateInfo *info, void *a, void **out) {
    return make(out, info->queryCount);
}

static int QueueSubmit(void *queue, int count, VkSubmitInfo *info) {
    Commands *commands = (Commands *)*info->pCommandBuffers;
    for (Step *step = commands->steps; step < commands->steps + commands->count; step++) {
        lost |= step->word == LOSES_THE_DEVICE;
        if (step->from) memcpy(step->to, step->from, step->bytes);
        else if (!step->word) memset(step->to, 0, step->bytes);
        else
            for (uint64_t i = 0; i < step->bytes; i += 4) memcpy(step->to + i, &step->word, 4);
    }
    return VK_SUCCESS;
}
static int WaitForFences(void) { return lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS; }
static int GetQueryPoolResults(void *device, void *pool, int first, uint32_t count, size_t bytes, uint64_t *ticks) {
    for (uint32_t i = 0; i < count; i++, clock_ticks += TICKS_A_MILLISECOND)
        ticks[i] = (uint64_t)(i + 1) << 48 | clock_ticks % (1ull << 48);
    return VK_SUCCESS;
}

void *find(void *instance, const char *name) __asm__("vkGetInstanceProcAddr");
void *find(void *instance, const char *name) {
#define AS(wanted, function) if (!strcmp(name, "vk" #wanted)) return function;
#define OWN(function) AS(function, function)
    OWN(CreateInstance) OWN(CreateDevice) OWN(CreateBuffer) OWN(CreateImage) OWN(CreateShaderModule) OWN(CreateQueryPool)
    OWN(EnumerateInstanceExtensionProperties) OWN(EnumerateDeviceExtensionProperties) OWN(EnumeratePhysicalDevices)
    OWN(GetPhysicalDeviceProperties) OWN(GetPhysicalDeviceProperties2) OWN(GetPhysicalDeviceFeatures2)
    OWN(GetPhysicalDeviceQueueFamilyProperties) OWN(GetPhysicalDeviceMemoryProperties) OWN(GetQueryPoolResults)
    OWN(AllocateMemory) OWN(FreeMemory) OWN(MapMemory) OWN(BindBufferMemory) OWN(QueueSubmit) OWN(WaitForFences)
    OWN(CreateComputePipelines) OWN(CreateGraphicsPipelines) OWN(AllocateCommandBuffers) OWN(FreeCommandBuffers)
    OWN(CmdFillBuffer) OWN(CmdCopyBuffer) OWN(CmdCopyImageToBuffer) OWN(CmdWriteTimestamp)
    AS(GetBufferMemoryRequirements, requirements) AS(GetImageMemoryRequirements, requirements)
    AS(DestroyInstance, free) AS(DestroyDevice, free)
    return !strncmp(name, "vkCreate", 8) ? (void *)create : !strncmp(name, "vkDestroy", 9) ? (void *)destroy : (void *)nothing;
}
