#include "swapchain.h"

// A change of refresh rate is not announced, and asking for it is a call to the compositor.
#define CHECK_EVERY_MS 500
#define ACQUIRE_TIMEOUT_NS 1000000000
// Android picks the display's nearest rate, so this asks for its top one.
#define WANTED_HZ 240

static uint32_t turns_of(VkSurfaceTransformFlagBitsKHR transform) {
    return transform == VK_SURFACE_TRANSFORM_ROTATE_90_BIT_KHR    ? 1
           : transform == VK_SURFACE_TRANSFORM_ROTATE_180_BIT_KHR ? 2
           : transform == VK_SURFACE_TRANSFORM_ROTATE_270_BIT_KHR ? 3
                                                                  : 0;
}

// The surface reports the window's size, but pre-rotated images lie as the panel does.
static VkExtent2D image_size(const Swapchain *s) {
    return s->quarter_turns % 2 ? (VkExtent2D){s->window_size.height, s->window_size.width} : s->window_size;
}

static bool suits(const Swapchain *s, const VkSurfaceCapabilitiesKHR *can) {
    return turns_of(can->currentTransform) == s->quarter_turns && can->currentExtent.width == s->window_size.width &&
           can->currentExtent.height == s->window_size.height;
}

static bool check(Swapchain *s, VkResult result, const char *what, Error *error) {
    if (result == VK_ERROR_SURFACE_LOST_KHR) s->state = LOST;
    return gpu_check(result, what, error);
}

static void ask_for_top_rate(ANativeWindow *window) {
    void *library = dlopen("libnativewindow.so", RTLD_NOW);
    ANativeWindow_setFrameRateFunc set_rate = library ? dlsym(library, "ANativeWindow_setFrameRate") : NULL;
    if (set_rate) set_rate(window, WANTED_HZ, 0);
}

static void read_refresh_rate(Swapchain *s, Gpu *gpu) {
    VkRefreshCycleDurationGOOGLE cycle = {0};
    if (s->timed) vkGetRefreshCycleDurationGOOGLE(gpu->device, s->handle, &cycle);
    s->refresh_hz = cycle.refreshDuration ? 1e9f / (float)cycle.refreshDuration : 0;
    s->checked_ms = now_ms();
}

static bool create_surface(Swapchain *s, Gpu *gpu, ANativeWindow *window, Error *error) {
    if (!vkCreateAndroidSurfaceKHR || !gpu_has_extension(gpu, VK_KHR_SWAPCHAIN_EXTENSION_NAME))
        return fail(error, PROBLEM_NO_VULKAN, "the Vulkan driver cannot draw on the screen");
    VkAndroidSurfaceCreateInfoKHR info = {.sType = VK_STRUCTURE_TYPE_ANDROID_SURFACE_CREATE_INFO_KHR, .window = window};
    VkSurfaceKHR surface;
    TRY(gpu_check(vkCreateAndroidSurfaceKHR(gpu->instance, &info, NULL, &surface), "opening the window", error));
    s->surface = surface;
    return true;
}

// Never an sRGB format: splat colours are ready for display as they are.
static bool choose_format(Swapchain *s, Gpu *gpu, Error *error) {
    VkSurfaceFormatKHR formats[128];
    uint32_t count = COUNT(formats);
    VkResult result = vkGetPhysicalDeviceSurfaceFormatsKHR(gpu->physical, s->surface, &count, formats);
    TRY(result == VK_INCOMPLETE || check(s, result, "listing the window's formats", error));
    for (uint32_t i = 0; i < count; i++) {
        s->format = formats[i].format;
        if (formats[i].colorSpace != VK_COLOR_SPACE_SRGB_NONLINEAR_KHR) continue;
        if (s->format == VK_FORMAT_R8G8B8A8_UNORM || s->format == VK_FORMAT_B8G8R8A8_UNORM) return true;
    }
    return fail(error, PROBLEM_VULKAN, "the window offers no 8-bit colour format");
}

static bool create_semaphore(Gpu *gpu, VkSemaphore *semaphore, Error *error) {
    VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    return gpu_check(vkCreateSemaphore(gpu->device, &info, NULL, semaphore), "creating a semaphore", error);
}

static bool adopt_images(Swapchain *s, Gpu *gpu, Error *error) {
    VkImage images[MOST_IMAGES];
    uint32_t count = 0;
    TRY(gpu_check(vkGetSwapchainImagesKHR(gpu->device, s->handle, &count, NULL), "counting the images", error));
    count = MIN(count, MOST_IMAGES);
    TRY(gpu_check(vkGetSwapchainImagesKHR(gpu->device, s->handle, &count, images), "getting the images", error));
    s->image_count = count;
    for (uint32_t i = 0; i < count; i++) {
        VkImageViewCreateInfo info = {
            .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
            .image = images[i],
            .viewType = VK_IMAGE_VIEW_TYPE_2D,
            .format = s->format,
            .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1},
        };
        TRY(gpu_check(vkCreateImageView(gpu->device, &info, NULL, &s->views[i]), "viewing the window's image", error));
        TRY(create_semaphore(gpu, &s->drawn[i], error));
    }
    for (uint32_t slot = 0; slot < FRAMES_IN_FLIGHT; slot++) TRY(create_semaphore(gpu, &s->acquired[slot], error));
    return true;
}

static bool create(Swapchain *s, Gpu *gpu, const VkSurfaceCapabilitiesKHR *can, Error *error) {
    VkBool32 supported = VK_FALSE;
    TRY(check(s, vkGetPhysicalDeviceSurfaceSupportKHR(gpu->physical, gpu->queue_family, s->surface, &supported),
              "checking the window", error));
    if (!supported) return fail(error, PROBLEM_VULKAN, "the GPU's queue cannot draw on the screen");
    TRY(choose_format(s, gpu, error));
    s->window_size = can->currentExtent;
    s->quarter_turns = turns_of(can->currentTransform);
    uint32_t images = MAX(can->minImageCount, FRAMES_IN_FLIGHT + 1);
    VkSwapchainCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = s->surface,
        .minImageCount = can->maxImageCount ? MIN(images, can->maxImageCount) : images,
        .imageFormat = s->format,
        .imageColorSpace = VK_COLOR_SPACE_SRGB_NONLINEAR_KHR,
        .imageExtent = image_size(s),
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        // Turning the picture ourselves saves the compositor a pass over the whole screen.
        .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR << s->quarter_turns,
        .compositeAlpha = can->supportedCompositeAlpha & VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR
                              ? VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR
                              : VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR,
        .presentMode = VK_PRESENT_MODE_FIFO_KHR,
        .clipped = VK_TRUE,
    };
    VkSwapchainKHR handle;
    TRY(check(s, vkCreateSwapchainKHR(gpu->device, &info, NULL, &handle), "creating the swapchain", error));
    s->handle = handle;
    s->timed = gpu_has_extension(gpu, VK_GOOGLE_DISPLAY_TIMING_EXTENSION_NAME);
    if (adopt_images(s, gpu, error)) return true;
    swapchain_release(s, gpu);
    return false;
}

static bool renew(Swapchain *s, Player *player, Gpu *gpu, ANativeWindow *window, Error *error) {
    if (s->state == LOST) {
        player_forget_surface(player);
        swapchain_close(s, gpu);
    }
    if (!s->surface) TRY(create_surface(s, gpu, window, error));
    VkSurfaceCapabilitiesKHR can;
    TRY(check(s, vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu->physical, s->surface, &can), "measuring the window",
              error));
    if (!can.currentExtent.width || !can.currentExtent.height) return false;
    player_forget_surface(player);
    swapchain_release(s, gpu);
    TRY(create(s, gpu, &can, error));
    ask_for_top_rate(window);
    return true;
}

// SUBOPTIMAL is no guide: Android never says it of a new size, and some phones say it of every frame.
static void note(Swapchain *s, VkResult result) {
    if (result < 0) s->state = result == VK_ERROR_SURFACE_LOST_KHR ? LOST : OUT_OF_DATE;
}

bool swapchain_acquire(Swapchain *s, Player *player, Gpu *gpu, ANativeWindow *window, uint32_t slot, Surface *out,
                       Error *error) {
    if (!s->handle || s->state != FRESH) TRY(renew(s, player, gpu, window, error));
    if (now_ms() - s->checked_ms > CHECK_EVERY_MS) read_refresh_rate(s, gpu);
    VkResult result = vkAcquireNextImageKHR(gpu->device, s->handle, ACQUIRE_TIMEOUT_NS, s->acquired[slot],
                                            VK_NULL_HANDLE, &s->current);
    note(s, result);
    if (result != VK_SUCCESS && result != VK_SUBOPTIMAL_KHR) return false;
    *out = (Surface){
        .view = s->views[s->current],
        .format = s->format,
        .extent = image_size(s),
        .quarter_turns = s->quarter_turns,
        .acquired = s->acquired[slot],
        .drawn = s->drawn[s->current],
    };
    return true;
}

void swapchain_present(Swapchain *s, Gpu *gpu) {
    VkPresentInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
        .waitSemaphoreCount = 1,
        .pWaitSemaphores = &s->drawn[s->current],
        .swapchainCount = 1,
        .pSwapchains = &s->handle,
        .pImageIndices = &s->current,
    };
    note(s, vkQueuePresentKHR(gpu->queue, &info));
    // Only now: Android's surface learns of a new size or rotation from a present, and until then reports the old.
    VkSurfaceCapabilitiesKHR can;
    if (s->state == FRESH) note(s, vkGetPhysicalDeviceSurfaceCapabilitiesKHR(gpu->physical, s->surface, &can));
    if (s->state == FRESH && !suits(s, &can)) s->state = OUT_OF_DATE;
}

void swapchain_release(Swapchain *s, Gpu *gpu) {
    if (!s->handle) return;
    vkQueueWaitIdle(gpu->queue);  // No fence covers a present, which may still hold a semaphore.
    for (uint32_t i = 0; i < s->image_count; i++) vkDestroyImageView(gpu->device, s->views[i], NULL);
    vkDestroySwapchainKHR(gpu->device, s->handle, NULL);
    for (uint32_t i = 0; i < s->image_count; i++) vkDestroySemaphore(gpu->device, s->drawn[i], NULL);
    for (uint32_t slot = 0; slot < FRAMES_IN_FLIGHT; slot++) vkDestroySemaphore(gpu->device, s->acquired[slot], NULL);
    *s = (Swapchain){.surface = s->surface, .state = s->state == LOST ? LOST : FRESH};
}

void swapchain_close(Swapchain *s, Gpu *gpu) {
    swapchain_release(s, gpu);
    if (s->surface) vkDestroySurfaceKHR(gpu->instance, s->surface, NULL);
    *s = (Swapchain){0};
}
