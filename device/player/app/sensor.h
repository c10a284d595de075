// Look-around: the phone's own turning, from its rotation sensor. All on the player's thread.
#pragma once
#include "android.h"
#include "viewer.h"

// Zero is a sensor that is off.
typedef struct {
    bool started;
    const ASensor *source;
    ASensorEventQueue *queue;  // NULL on a phone that has no such sensor
    bool has_last;
    rotation last;             // world from phone; the world's z is up
} Sensor;

// Starts it if need be, and turns the viewer as the phone has turned since the last call.
void sensor_follow(Sensor *sensor, uint32_t quarter_turns, struct viewer *viewer);

// What the phone does from now until the next sensor_follow never reaches the viewer.
void sensor_stop(Sensor *sensor);
