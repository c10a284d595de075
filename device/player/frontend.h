// What the app adds to the player: a screen, and input. The headless player has none.
// Every hook runs on the player's thread, and any may be NULL.
#pragma once
#include "gpu.h"
#include "viewer.h"

enum { FRAMES_IN_FLIGHT = 2 };

// One acquired swapchain image. The PRESENT list clears it, draws on it and leaves it in PRESENT_SRC.
typedef struct {
    VkImageView view;
    VkFormat format;
    VkExtent2D extent;       // of the image; the viewer sees it swapped after an odd number of turns
    uint32_t quarter_turns;  // as in the frame block
    VkSemaphore acquired;    // the player waits for this before it draws
    VkSemaphore drawn;       // and signals this after
} Surface;

// What the live view shows. The player advances the viewer, and tells it of each frame that was shown.
typedef struct {
    struct viewer viewer;
    float refresh_hz;  // the rate that the display granted: the frontend's to set
    bool paused;       // the desktop is running frames of its own, such as a benchmark
} Live;

// What `update` returns.
enum {
    UPDATE_REDRAW = 1,  // the window came or changed: draw
    UPDATE_AGAIN = 2,   // call again within a frame's time, even with nothing to draw
    UPDATE_HIDDEN = 4,  // there is no window: draw nothing, unless a desktop is watching
};

// A file that an exported app carries, uncompressed. The player closes `fd`.
typedef struct {
    int fd;
    uint64_t offset, bytes;
} Extent;

typedef struct {
    void *self;
    Extensions extensions;

    // Once each turn of the loop, and after player_wake. Windows come and go, and input is applied, here.
    // `gpu->instance` and `gpu->device` are NULL until a plan is loaded; both exist in `acquire`.
    uint32_t (*update)(void *self, Gpu *gpu, Live *live);

    // The next image, made with a new swapchain if need be; false draws this frame off screen. The last
    // frame that used `slot` (below FRAMES_IN_FLIGHT) has finished.
    bool (*acquire)(void *self, Gpu *gpu, uint32_t slot, Surface *surface);

    // Queue the image that `acquire` gave. If the frame fails in between, `release` is called instead.
    void (*present)(void *self, Gpu *gpu);

    // The device is idle and may be about to go: destroy the swapchain and all else made from it.
    void (*release)(void *self, Gpu *gpu);

    // The instance is about to go: destroy the VkSurfaceKHR.
    void (*close)(void *self, Gpu *gpu);

    // Asked for each file that the store lacks.
    bool (*open_asset)(void *self, const char *name, Extent *extent);

    // Why there is nothing to show, when the player is on its own.
    void (*failed)(void *self, const Error *error);
} Frontend;
