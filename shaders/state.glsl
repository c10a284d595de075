// What the stages of one frame tell each other. It is binding 1, and zeroed before each frame.
#ifndef STATE_GLSL
#define STATE_GLSL

#ifndef STATE_ACCESS
#define STATE_ACCESS
#endif

layout(std430, binding = 1) restrict STATE_ACCESS buffer State {
    uint visible;        // splats that projection kept; more than the capacity means overflow
    uint pairs;          // (splat, bin) pairs
    uint pairs_wrapped;  // not 0 when they outgrew 32 bits
    uint pairs_placed;
    uint shares;         // of the filling of bins
    uint scanned;        // list entries that tiles looked at, in units of 16
    uint blended;        // (splat, tile) pairs that were blended
} state;

// The splats to sort and draw: none when they did not all fit, since that frame is never shown.
uint drawn_splats(uint capacity) { return state.visible <= capacity ? state.visible : 0u; }

#endif
