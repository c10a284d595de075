// The stand-in phone that the activity's own code runs on. It is compiled against Android's real
// headers, so the app's hand-written declarations meet the real layouts.
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct ANativeWindow {
    atomic_bool destroyed;
    atomic_int surfaces;
} ANativeWindow;

extern struct Phone {
    int panel[2];  // upright
    atomic_int turns, shrink;
    atomic_int hz, asked_hz;
    atomic_int presents, swapchains, surfaces, devices, presented_turns, presented_width;
    atomic_int lost_surfaces;  // every surface up to this number is lost
    atomic_int out_of_date, always_suboptimal;
    _Atomic(const char *) shot;  // the next present is saved here, and then this is cleared
    atomic_int sensors, window_flags, unfinished_events;
    char toast[400];
} phone;

// Something that a real phone would refuse, or crash on.
#define FORBID(condition, what) ((condition) ? (void)fprintf(stderr, "Violation: %s\n", what) : (void)0)

void window_size(int size[2]);
