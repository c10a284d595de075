// The clock, the log, and how failures travel.
#pragma once
#include "libc.h"
#include "wire.h"

// A function that can fail returns false, having described the cause in an Error.
typedef WireFailure Error;
#define TRY(call) \
    do { \
        if (!(call)) return false; \
    } while (0)

// Fills in `error`, logs it, and returns false.
bool fail(Error *error, uint32_t problem, const char *format, ...) PRINTF(3, 4);

// One line to standard error, and to logcat under the tag "splatscope".
void say(const char *format, ...) PRINTF(1, 2);

// On the monotonic clock, which Android's input events use too.
double now_ms(void);

// Zeroed. For small bookkeeping only: it aborts when memory runs out.
void *allocate(size_t count, size_t bytes);

// 0 when it cannot be read.
uint64_t resident_bytes(void);

// An eventfd by which one thread ends another's poll().
int bell_create(void);
void bell_ring(int bell);
void bell_clear(int bell);
