// The player as an executable that `adb shell` starts: for benchmarks, and for phones that block the app's install.
#include "player.h"

int main(int count, char **arguments) {
    if (count != 4) {
        say("usage: player STORE_FOLDER SOCKET_NAME LINGER_MILLISECONDS");
        return 2;
    }
    setsid();  // it outlives the shell that started it, and ends by itself once no desktop comes back
    Player *player =
        player_create((PlayerOptions){arguments[1], arguments[2], NULL, (double)strtol(arguments[3], NULL, 10)});
    player_run(player);
    player_destroy(player);
    return 0;
}

#ifdef __ANDROID__
// What the NDK's crtbegin would do. The table lists constructors and destructors, and there are none.
__attribute__((used)) static void start(void *stack) {
    static const void *const no_structors[8];
    __libc_init(stack, NULL, main, no_structors);
}

__asm__(".globl _start\n_start:\n mov x29, #0\n mov x30, #0\n mov x0, sp\n b start\n");
#endif
