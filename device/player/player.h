// The player: it serves one desktop at a time, and draws the live view with or without one.
#pragma once
#include "frontend.h"

typedef struct Player Player;

typedef struct {
    const char *store;         // a folder, made if it is missing
    const char *socket_name;   // WIRE_SOCKET_NAME, or NULL for an exported app, which listens to nobody
    const Frontend *frontend;  // NULL when headless. With one, the stored deployment is shown at the start
    double linger_ms;          // stop after this long with no desktop; 0 never does
} PlayerOptions;

// Quick: it touches neither Vulkan nor the disk. The options' strings and frontend must outlive it.
Player *player_create(PlayerOptions options);

// Runs on the calling thread until it is stopped, and gives back the socket and the GPU.
void player_run(Player *player);

void player_destroy(Player *player);

// From any thread.
void player_wake(Player *player);
void player_stop(Player *player);

// From a hook, before it destroys a swapchain's image views: waits for the GPU, and forgets them.
void player_forget_surface(Player *player);
