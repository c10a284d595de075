// One run of the player, from the first activity's onCreate to the last one's onDestroy.
// Android's callbacks come on the UI thread and only leave word here; the player's thread does the work.
#pragma once
#include "player.h"
#include "sensor.h"
#include "swapchain.h"

// Fingers in the window's pixels. Only the player's thread knows the size that goes with them.
typedef struct {
    uint32_t count;  // as in struct touch
    float pixels[2][2];
    double seconds;
} Fingers;

typedef struct App {
    // Set once, before the thread starts.
    Player *player;
    Frontend frontend;
    pthread_t thread;
    struct App *previous;  // the run before, which must give back the socket and the store first
    char store[512];
    int notice_bell;

    // Shared, under `lock`.
    pthread_mutex_t lock;
    pthread_cond_t window_released;
    ANativeActivity *activity;  // the newest; NULL once it is destroyed
    ANativeWindow *window;      // the one to draw on
    ANativeWindow *window_held; // the one that the player's thread may be using
    bool resumed, window_changed;
    Fingers touches[64];
    uint32_t touch_count;
    char notice[320];

    // The player's thread only.
    bool unauditioned;
    Swapchain swapchain;
    double retry_at_ms;  // 0 while the window gives images
    uint32_t failures;
    Sensor sensor;
} App;

// screen.c: the player's hooks.
Frontend screen_frontend(App *app);

// audition.c: an exported app's choice among its plans, before its first frame.
void audition(Player *player);

// input.c, on the UI thread.
void input_attach(ANativeActivity *activity, AInputQueue *queue);
void input_detach(ANativeActivity *activity, AInputQueue *queue);

// notice.c: a line of text on the screen, for when there is no picture and no desktop to tell.
void notice_open(App *app);
void notice_post(App *app, const char *text);  // from any thread
void notice_close(App *app);
