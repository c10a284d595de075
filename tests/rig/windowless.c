// The player as the app runs it, with a stored deployment and no end, but with no window or activity.
#include "player.h"

void (*signal(int number, void (*handler)(int)))(int);
enum { SIGTERM = 15 };

static Player *player;

static void stop(int number) { player_stop(player); }

static bool acquire(void *self, Gpu *gpu, uint32_t slot, Surface *surface) { return false; }

static void failed(void *self, const Error *error) { say("alone: %s", error->detail); }

int main(void) {
    player =
        player_create((PlayerOptions){"store", WIRE_SOCKET_NAME, &(Frontend){.acquire = acquire, .failed = failed}, 0});
    signal(SIGTERM, stop);
    player_run(player);
    player_destroy(player);
    say("stopped");
}
