// A window's Vulkan surface and swapchain, made when a frame needs them and again when they go stale.
#pragma once
#include "android.h"
#include "player.h"

enum { MOST_IMAGES = 16 };

// Zero has neither.
typedef struct {
    VkSurfaceKHR surface;
    VkSwapchainKHR handle;
    VkFormat format;
    VkExtent2D window_size;  // as the viewer sees it, and as touches are measured
    uint32_t quarter_turns;
    bool timed;              // the driver can tell the display's rate
    float refresh_hz;        // what the display granted; 0 if it does not say
    double checked_ms;       // when it was last asked

    uint32_t image_count, current;
    VkImageView views[MOST_IMAGES];
    VkSemaphore drawn[MOST_IMAGES];  // one an image: a present holds its semaphore until that image comes back
    VkSemaphore acquired[FRAMES_IN_FLIGHT];

    enum { FRESH, OUT_OF_DATE, LOST } state;
} Swapchain;

bool swapchain_acquire(Swapchain *, Player *, Gpu *, ANativeWindow *, uint32_t slot, Surface *, Error *);
void swapchain_present(Swapchain *, Gpu *);

// The caller has seen to it that the GPU is done with the images, and that the player has forgotten them.
void swapchain_release(Swapchain *, Gpu *);

// Also lets go of the window.
void swapchain_close(Swapchain *, Gpu *);
