// The player's hooks: on its thread, they act on what the UI thread has left in the App.
#include "app.h"

// How long to leave a window alone after it gave no image.
#define RETRY_MS 250

static void release(void *self, Gpu *gpu) { swapchain_release(&((App *)self)->swapchain, gpu); }

static void let_go_of_window(void *self, Gpu *gpu) {
    App *app = self;
    swapchain_close(&app->swapchain, gpu);
    app->retry_at_ms = 0;
    pthread_mutex_lock(&app->lock);
    app->window_held = NULL;
    pthread_cond_broadcast(&app->window_released);
    pthread_mutex_unlock(&app->lock);
}

// Touches come in the window's frame, so pre-rotation does not concern them.
static void apply(const Fingers *fingers, VkExtent2D size, struct viewer *viewer) {
    struct touch touch = {.count = size.height ? fingers->count : TOUCH_CANCELLED};
    if (size.height) {
        touch.aspect = (float)size.width / (float)size.height;
        for (int i = 0; i < 2; i++) {
            touch.points[i][0] = fingers->pixels[i][0] / (float)size.width;
            touch.points[i][1] = fingers->pixels[i][1] / (float)size.height;
        }
    }
    viewer_touch(viewer, &touch, fingers->seconds);
}

static void follow_sensor(App *app, bool wanted, struct viewer *viewer) {
    bool was_started = app->sensor.started;
    if (wanted) sensor_follow(&app->sensor, app->swapchain.quarter_turns, viewer);
    else sensor_stop(&app->sensor);
    if (wanted && !was_started && !app->sensor.queue) notice_post(app, "This phone has no rotation sensor.");
}

static uint32_t update(void *self, Gpu *gpu, Live *live) {
    App *app = self;
    Swapchain *swapchain = &app->swapchain;
    if (app->unauditioned) audition(app->player);
    app->unauditioned = false;
    // While the desktop measures, touches end the gesture under way and do no more.
    VkExtent2D touchable = live->paused ? (VkExtent2D){0} : swapchain->window_size;
    pthread_mutex_lock(&app->lock);
    bool shown = app->window, resumed = app->resumed, changed = app->window_changed;
    bool replaced = app->window_held && app->window_held != app->window;
    for (uint32_t i = 0; i < app->touch_count; i++) apply(&app->touches[i], touchable, &live->viewer);
    app->touch_count = 0;
    app->window_changed = false;
    pthread_mutex_unlock(&app->lock);

    if (replaced) {
        player_forget_surface(app->player);
        let_go_of_window(app, gpu);
    }
    follow_sensor(app, live->viewer.navigation.sensor && shown && resumed && !live->paused, &live->viewer);
    live->refresh_hz = swapchain->refresh_hz;
    if (!shown) return UPDATE_HIDDEN;

    // A still view would otherwise leave a stale picture, or none, on the screen.
    bool owed = changed || swapchain->state != FRESH || app->retry_at_ms;
    bool waiting = now_ms() < app->retry_at_ms;
    return (owed && !waiting ? UPDATE_REDRAW : 0) | (waiting || app->sensor.queue ? UPDATE_AGAIN : 0);
}

static void failed(void *self, const Error *error) {
    char text[sizeof error->detail + 32];
    snprintf(text, sizeof text, "No scene to show: %s.", error->detail);
    notice_post(self, text);
}

static bool acquire(void *self, Gpu *gpu, uint32_t slot, Surface *surface) {
    App *app = self;
    // The window is taken only now, so that the UI thread never waits for a scene's first load.
    pthread_mutex_lock(&app->lock);
    if (!app->window_held) app->window_held = app->window;
    ANativeWindow *window = app->window_held == app->window ? app->window : NULL;
    pthread_mutex_unlock(&app->lock);
    if (!window || now_ms() < app->retry_at_ms) return false;

    Error error = {0};
    if (swapchain_acquire(&app->swapchain, app->player, gpu, window, slot, surface, &error)) {
        app->retry_at_ms = app->failures = 0;
        return true;
    }
    // One failure is routine when a window goes or turns. It is tried again at once, and never mentioned.
    app->retry_at_ms = now_ms() + (app->failures ? RETRY_MS : 0);
    if (++app->failures == 4 && error.problem) failed(app, &error);
    return false;
}

static void present(void *self, Gpu *gpu) { swapchain_present(&((App *)self)->swapchain, gpu); }

static bool open_asset(void *self, const char *name, Extent *extent) {
    App *app = self;
    int64_t offset = 0, bytes = 0;
    pthread_mutex_lock(&app->lock);  // The asset manager dies with its activity.
    AAsset *asset = app->activity ? AAssetManager_open(app->activity->assetManager, name, AASSET_MODE_UNKNOWN) : NULL;
    int fd = asset ? AAsset_openFileDescriptor64(asset, &offset, &bytes) : -1;
    if (asset) AAsset_close(asset);
    pthread_mutex_unlock(&app->lock);
    *extent = (Extent){fd, (uint64_t)offset, (uint64_t)bytes};
    return fd >= 0;
}

Frontend screen_frontend(App *app) {
    static const char *const INSTANCE[] = {"VK_KHR_surface", "VK_KHR_android_surface", NULL};
    static const char *const DEVICE[] = {"VK_KHR_swapchain", "VK_GOOGLE_display_timing", NULL};
    return (Frontend){
        .self = app,
        .extensions = {INSTANCE, DEVICE},
        .update = update,
        .acquire = acquire,
        .present = present,
        .release = release,
        .close = let_go_of_window,
        .open_asset = open_asset,
        .failed = failed,
    };
}
