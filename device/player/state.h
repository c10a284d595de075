// The player's state, shared by its loop (player.c), the desktop's requests (requests.c) and the live view (live.c).
#pragma once
#include "executor.h"
#include "link.h"
#include "player.h"

// A plan that failed once may only have been killed by the user while it compiled.
enum { MAX_STRIKES = 2 };

typedef struct {
    WireSample sample;
    bool mirrored;
} FrameInFlight;

struct Player {
    PlayerOptions options;
    Frontend frontend;  // all NULL when headless
    int bell;
    _Atomic bool stopping;
    Store store;
    Gpu gpu;
    Executor executor;

    Link *link;
    uint32_t desktop;
    double alone_since_ms;
    WireStream stream;  // zero while there is no desktop
    uint32_t look_serial;

    Live live;
    bool showing;   // the loaded plan is the live view's
    bool stalled;   // this view is past the plan's limits, and another may not be
    bool dirty;     // what was last drawn is out of date
    bool moved;     // and the desktop has yet to hear of it
    bool unsaved;   // the view differs from the stored one
    bool kept;      // the loaded plan is one of the stored deployment's
    Error trouble;  // of a frame that was collected where it could not be dealt with
    FrameInFlight frames[FRAMES_IN_FLIGHT];
    uint32_t next_slot, whole_frames;
    uint32_t screen_size[2];  // of the last window, as the viewer saw it
    struct frame_block mirrored_block;
    double mirror_due_ms, weight_due_ms;
};

// player.c
bool player_load(Player *player, Plan *plan, Error *error);
void player_recover(Player *player, const Error *error);
void player_save_view(Player *player);
bool player_send(Player *player, uint32_t type, const void *record, bool optional);

// requests.c
void handle_message(Player *player, Message *message);
Message *weight_message(Player *player, uint32_t type);

// live.c. One turn draws a frame if one is due, and sets how long the loop may then sleep.
bool live_turn(Player *player, uint32_t update, int *sleep_ms, Error *error);
void live_drain(Player *player);
