// Sits between the app and Vulkan's loader (by `ld --wrap`), and turns a headless surface into the
// OnePlus 12R's: RGBA8 only, INHERIT only, four images, pre-rotation, and SUBOPTIMAL from a present.
// It holds the app to those rules itself; the validation layers below it see the translated calls.
#define VK_USE_PLATFORM_ANDROID_KHR
#include <dlfcn.h>
#include <glad/vulkan.h>
#include <string.h>

#include "phone.h"
#include "shot.h"

PFN_vkGetInstanceProcAddr real_lookup;
VkInstance real_instance;
static VkPhysicalDevice physical;
static ANativeWindow *window;
static int surface_number, swapchain_turns = -1;
static VkExtent2D extent;
static VkImage images[16];

static int known_size[2], known_turns;

static bool lost(void) { return surface_number <= phone.lost_surfaces; }

// Android's Surface learns its window's size and rotation only when it connects or queues a buffer.
static void learn_window(void) {
    window_size(known_size);
    known_turns = phone.turns;
}

static VkResult add_extension(VkResult result, const char *name, uint32_t room, uint32_t *count,
                              VkExtensionProperties *list) {
    if (list && *count >= room) return VK_INCOMPLETE;
    if (list) strcpy(list[*count].extensionName, name);
    ++*count;
    return result;
}

static VkResult EnumerateInstanceExtensionProperties(const char *layer, uint32_t *count, VkExtensionProperties *list) {
    uint32_t room = list ? *count : 0;
    PFN_vkEnumerateInstanceExtensionProperties real =
        (void *)real_lookup(NULL, "vkEnumerateInstanceExtensionProperties");
    return add_extension(real(layer, count, list), "VK_KHR_android_surface", room, count, list);
}

static VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice gpu, const char *layer, uint32_t *count,
                                                   VkExtensionProperties *list) {
    uint32_t room = list ? *count : 0;
    VkResult result = REAL(EnumerateDeviceExtensionProperties)(gpu, layer, count, list);
    return add_extension(result, "VK_GOOGLE_display_timing", room, count, list);
}

static VkResult CreateInstance(const VkInstanceCreateInfo *given, const VkAllocationCallbacks *a, VkInstance *out) {
    VkInstanceCreateInfo info = *given;
    const char *names[16];
    for (uint32_t i = 0; i < info.enabledExtensionCount; i++) {
        const char *name = given->ppEnabledExtensionNames[i];
        names[i] = strcmp(name, "VK_KHR_android_surface") ? name : "VK_EXT_headless_surface";
    }
    info.ppEnabledExtensionNames = names;
    VkResult result = ((PFN_vkCreateInstance)real_lookup(NULL, "vkCreateInstance"))(&info, a, out);
    real_instance = *out;
    return result;
}

static VkResult CreateDevice(VkPhysicalDevice gpu, const VkDeviceCreateInfo *given, const VkAllocationCallbacks *a,
                             VkDevice *out) {
    VkDeviceCreateInfo info = *given;
    const char *names[16];
    info.enabledExtensionCount = 0;
    for (uint32_t i = 0; i < given->enabledExtensionCount; i++)
        if (strcmp(given->ppEnabledExtensionNames[i], "VK_GOOGLE_display_timing"))
            names[info.enabledExtensionCount++] = given->ppEnabledExtensionNames[i];
    info.ppEnabledExtensionNames = names;
    physical = gpu;
    phone.devices++;
    return REAL(CreateDevice)(gpu, &info, a, out);
}

static void DestroyDevice(VkDevice device, const VkAllocationCallbacks *a) {
    REAL(DestroyDevice)(device, a);
    phone.devices--;
}

static VkResult CreateAndroidSurfaceKHR(VkInstance instance, const VkAndroidSurfaceCreateInfoKHR *given,
                                        const VkAllocationCallbacks *a, VkSurfaceKHR *out) {
    window = given->window;
    FORBID(window->destroyed, "a surface was made for a destroyed window");
    FORBID(window->surfaces++, "a window has two surfaces");
    surface_number = ++phone.surfaces;
    learn_window();
    VkHeadlessSurfaceCreateInfoEXT info = {.sType = VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    return REAL(CreateHeadlessSurfaceEXT)(instance, &info, a, out);
}

static void DestroySurfaceKHR(VkInstance instance, VkSurfaceKHR surface, const VkAllocationCallbacks *a) {
    REAL(DestroySurfaceKHR)(instance, surface, a);
    window->surfaces--;
}

static VkResult GetPhysicalDeviceSurfaceCapabilitiesKHR(VkPhysicalDevice gpu, VkSurfaceKHR surface,
                                                        VkSurfaceCapabilitiesKHR *out) {
    if (lost()) return VK_ERROR_SURFACE_LOST_KHR;
    VkResult result = REAL(GetPhysicalDeviceSurfaceCapabilitiesKHR)(gpu, surface, out);
    out->minImageCount = 4;
    out->maxImageCount = 64;
    out->currentExtent = (VkExtent2D){known_size[0], known_size[1]};
    out->supportedTransforms = 0x10F;
    out->currentTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR << known_turns;
    out->supportedCompositeAlpha = VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR;
    return result;
}

static VkResult GetPhysicalDeviceSurfaceFormatsKHR(VkPhysicalDevice gpu, VkSurfaceKHR surface, uint32_t *count,
                                                   VkSurfaceFormatKHR *out) {
    static const VkSurfaceFormatKHR formats[] = {
        {VK_FORMAT_R8G8B8A8_SRGB, 0}, {VK_FORMAT_R8G8B8A8_UNORM, 0}, {VK_FORMAT_R5G6B5_UNORM_PACK16, 0}};
    if (!out || *count > 3) *count = 3;
    if (out) memcpy(out, formats, *count * sizeof *out);
    return *count < 3 ? VK_INCOMPLETE : VK_SUCCESS;
}

static VkResult CreateSwapchainKHR(VkDevice device, const VkSwapchainCreateInfoKHR *given,
                                   const VkAllocationCallbacks *a, VkSwapchainKHR *out) {
    if (lost()) return VK_ERROR_SURFACE_LOST_KHR;
    FORBID(given->imageFormat != VK_FORMAT_R8G8B8A8_UNORM, "the swapchain is not RGBA8");
    FORBID(given->compositeAlpha != VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR, "composite alpha is not INHERIT");
    FORBID(given->minImageCount < 4, "the swapchain has fewer than four images");
    FORBID(swapchain_turns >= 0 && !given->oldSwapchain, "a window has two swapchains");
    VkSwapchainCreateInfoKHR info = *given;
    info.imageUsage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    info.preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR;
    info.compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR;
    swapchain_turns = __builtin_ctz(given->preTransform);
    extent = given->imageExtent;
    phone.swapchains++;
    learn_window();
    VkResult result = REAL(CreateSwapchainKHR)(device, &info, a, out);
    uint32_t count = 0;
    REAL(GetSwapchainImagesKHR)(device, *out, &count, NULL);
    REAL(GetSwapchainImagesKHR)(device, *out, &count, images);
    shot_target(physical, device);
    return result;
}

static void DestroySwapchainKHR(VkDevice device, VkSwapchainKHR swapchain, const VkAllocationCallbacks *a) {
    swapchain_turns = -1;
    REAL(DestroySwapchainKHR)(device, swapchain, a);
}

static VkResult AcquireNextImageKHR(VkDevice device, VkSwapchainKHR swapchain, uint64_t timeout, VkSemaphore semaphore,
                                    VkFence fence, uint32_t *index) {
    if (lost()) return VK_ERROR_SURFACE_LOST_KHR;
    if (phone.swapchains <= phone.out_of_date) return VK_ERROR_OUT_OF_DATE_KHR;
    return REAL(AcquireNextImageKHR)(device, swapchain, timeout, semaphore, fence, index);
}

static VkResult QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *given) {
    FORBID(window->destroyed, "a frame was presented to a destroyed window");
    VkPresentInfoKHR info = *given;
    if (phone.shot) {
        shot_save(queue, images[info.pImageIndices[0]], extent, info.pWaitSemaphores[0], phone.shot);
        info.waitSemaphoreCount = 0;
        phone.shot = NULL;
    }
    VkResult result = REAL(QueuePresentKHR)(queue, &info);
    learn_window();
    phone.presented_turns = swapchain_turns;
    phone.presented_width = extent.width;
    phone.presents++;
    if (lost()) return VK_ERROR_SURFACE_LOST_KHR;
    return swapchain_turns != known_turns || phone.always_suboptimal ? VK_SUBOPTIMAL_KHR : result;
}

static VkResult GetRefreshCycleDurationGOOGLE(VkDevice device, VkSwapchainKHR s, VkRefreshCycleDurationGOOGLE *out) {
    out->refreshDuration = 1000000000 / phone.hz;
    return VK_SUCCESS;
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char *name) {
#define REPLACE(call) if (!strcmp(name, "vk" #call)) return (PFN_vkVoidFunction)(PFN_vk##call){call};
    REPLACE(EnumerateInstanceExtensionProperties) REPLACE(EnumerateDeviceExtensionProperties)
    REPLACE(CreateInstance) REPLACE(CreateDevice) REPLACE(DestroyDevice)
    REPLACE(CreateAndroidSurfaceKHR) REPLACE(DestroySurfaceKHR)
    REPLACE(GetPhysicalDeviceSurfaceCapabilitiesKHR) REPLACE(GetPhysicalDeviceSurfaceFormatsKHR)
    REPLACE(CreateSwapchainKHR) REPLACE(DestroySwapchainKHR)
    REPLACE(AcquireNextImageKHR) REPLACE(QueuePresentKHR) REPLACE(GetRefreshCycleDurationGOOGLE)
    return real_lookup(instance, name);
}

// Like a OnePlus, the display grants less than it is asked for.
static int32_t set_frame_rate(ANativeWindow *target, float rate, int8_t compatibility) {
    phone.asked_hz = (int)rate;
    phone.hz = rate > 90 ? 90 : 60;
    return 0;
}

void *__real_dlopen(const char *name, int flags);
void *__real_dlsym(void *library, const char *name);

void *__wrap_dlopen(const char *name, int flags) {
    return strcmp(name, "libnativewindow.so") ? __real_dlopen(name, flags) : &phone;
}

void *__wrap_dlsym(void *library, const char *name) {
    if (library == &phone) return strcmp(name, "ANativeWindow_setFrameRate") ? NULL : set_frame_rate;
    if (strcmp(name, "vkGetInstanceProcAddr")) return __real_dlsym(library, name);
    real_lookup = __real_dlsym(library, name);
    return GetInstanceProcAddr;
}
