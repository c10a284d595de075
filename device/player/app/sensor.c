#include "sensor.h"

enum { PERIOD_US = 8333 };  // 120 a second. Above 200, Android asks for a permission.

static void start(Sensor *sensor) {
    sensor->started = true;
    ASensorManager *manager = ASensorManager_getInstanceForPackage(NULL);
    if (!manager) return;
    // The game vector leaves out the compass, which jumps near a laptop.
    sensor->source = ASensorManager_getDefaultSensor(manager, ASENSOR_TYPE_GAME_ROTATION_VECTOR);
    if (!sensor->source) sensor->source = ASensorManager_getDefaultSensor(manager, ASENSOR_TYPE_ROTATION_VECTOR);
    if (!sensor->source) return;
    // A queue needs a looper, though this one is never polled: reading the queue does not block.
    ALooper *looper = ALooper_prepare(ALOOPER_PREPARE_ALLOW_NON_CALLBACKS);
    sensor->queue = ASensorManager_createEventQueue(manager, looper, 0, NULL, NULL);
    if (sensor->queue && ASensorEventQueue_registerSensor(sensor->queue, sensor->source, PERIOD_US, 0) < 0) {
        sensor_stop(sensor);
        sensor->started = true;
    }
}

void sensor_stop(Sensor *sensor) {
    if (sensor->queue) {
        ASensorEventQueue_disableSensor(sensor->queue, sensor->source);
        ASensorManager_destroyEventQueue(ASensorManager_getInstanceForPackage(NULL), sensor->queue);
    }
    *sensor = (Sensor){0};
}

// The small turn from one attitude to the next, as an axis in the world times its angle.
static vec3 turn_between(rotation from, rotation to) {
    vec3 axis = minus(minus(times(to.axis, from.w), times(from.axis, to.w)), cross(to.axis, from.axis));
    // q and -q are the same attitude, and sensors switch between them.
    return times(axis, to.w * from.w + dot(to.axis, from.axis) < 0 ? -2 : 2);
}

void sensor_follow(Sensor *sensor, uint32_t quarter_turns, struct viewer *viewer) {
    // The picture's right in the phone's own axes, where x is right and y is up when it is held upright.
    static const vec3 RIGHT[4] = {{1, 0, 0}, {0, -1, 0}, {-1, 0, 0}, {0, 1, 0}};
    if (!sensor->started) start(sensor);
    ASensorEvent event;
    while (sensor->queue && ASensorEventQueue_getEvents(sensor->queue, &event, 1) == 1) {
        if (event.type != ASENSOR_TYPE_GAME_ROTATION_VECTOR && event.type != ASENSOR_TYPE_ROTATION_VECTOR) continue;
        rotation now = {{event.data[0], event.data[1], event.data[2]}, event.data[3]};
        if (sensor->has_last) {
            // Turns, and not a heading and an elevation, which spin when the phone lies flat. Roll is dropped.
            vec3 turn = turn_between(sensor->last, now);
            viewer_sense(viewer, turn.z, dot(turn, rotated(now, RIGHT[quarter_turns % 4])));
        }
        sensor->last = now;
        sensor->has_last = true;
    }
}
