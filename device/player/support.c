#include "support.h"

enum { STANDARD_ERROR = 2, ANDROID_LOG_INFO = 4 };

bool fail(Error *error, uint32_t problem, const char *format, ...) {
    *error = (Error){.problem = problem};
    va_list values;
    va_start(values, format);
    vsnprintf(error->detail, sizeof error->detail, format, values);
    va_end(values);
    say("%s", error->detail);
    return false;
}

void say(const char *format, ...) {
    char line[512];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
#ifdef __ANDROID__
    __android_log_write(ANDROID_LOG_INFO, "splatscope", line);
#endif
    size_t length = strlen(line);
    line[length] = '\n';
    write(STANDARD_ERROR, line, length + 1);
}

double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void *allocate(size_t count, size_t bytes) {
    void *memory = calloc(MAX(count, 1), bytes);
    if (!memory) {
        say("out of memory");
        abort();
    }
    return memory;
}

// From a line such as "VmRSS:\t   51234 kB". Pages are 4 or 16 KiB, so statm would need their size.
uint64_t resident_bytes(void) {
    char text[4096] = {0};
    int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (fd < 0) return 0;
    read(fd, text, sizeof text - 1);
    close(fd);
    const char *line = strstr(text, "VmRSS:");
    return line ? (uint64_t)strtol(line + strlen("VmRSS:"), NULL, 10) << 10 : 0;
}

int bell_create(void) { return eventfd(0, O_NONBLOCK | O_CLOEXEC); }

void bell_ring(int bell) { write(bell, &(uint64_t){1}, sizeof(uint64_t)); }

void bell_clear(int bell) { read(bell, &(uint64_t){0}, sizeof(uint64_t)); }
