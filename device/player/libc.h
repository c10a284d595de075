// The few libc calls that the player makes. It is built without Android's headers, and everything
// here has the same ABI in 64-bit bionic and glibc, so the tests run the same code on Linux.
// build.py makes its link stubs from the declarations under each "from" line.
#pragma once
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF(text, first) __attribute__((format(printf, text, first)))

typedef long ssize_t;
typedef unsigned long pthread_t;
// Both libcs take all zeros as an unlocked mutex and a fresh condition, and need at most 48 bytes.
typedef struct { uint64_t opaque[8]; } pthread_mutex_t;
typedef struct { uint64_t opaque[8]; } pthread_cond_t;
typedef struct DIR DIR;

struct timespec { long tv_sec, tv_nsec; };
struct pollfd { int fd; short events, revents; };
struct sockaddr_un { unsigned short sun_family; char sun_path[108]; };
struct ucred { int pid; unsigned uid, gid; };
struct dirent { uint64_t d_ino; int64_t d_off; unsigned short d_reclen; unsigned char d_type; char d_name[256]; };
struct statvfs { unsigned long f_bsize, f_frsize, f_blocks, f_bfree, f_bavail, rest[11]; };

enum { EINTR = 4, EAGAIN = 11, ENOSPC = 28, EDQUOT = 122 };
enum { O_RDONLY = 0, O_WRONLY = 1, O_CREAT = 0100, O_TRUNC = 01000, O_NONBLOCK = 04000, O_CLOEXEC = 02000000 };
enum { SEEK_END = 2, CLOCK_MONOTONIC = 1, RTLD_NOW = 2, POLLIN = 1, POLLOUT = 4 };
enum { AF_UNIX = 1, SOCK_STREAM = 1, SOCK_NONBLOCK = O_NONBLOCK, SOCK_CLOEXEC = O_CLOEXEC };
enum { SOL_SOCKET = 1, SO_PEERCRED = 17, MSG_NOSIGNAL = 0x4000 };

#ifdef __ANDROID__
#define errno (*__errno())
#else
extern int *__errno_location(void);
#define errno (*__errno_location())
#endif

// from libc.so
int *__errno(void);
void __libc_init(void *arguments, void (*unused)(void), int (*main)(int, char **), const void *structors);
void *malloc(size_t bytes);
void *calloc(size_t count, size_t bytes);
void *realloc(void *old, size_t bytes);
void free(void *memory);
void abort(void) __attribute__((noreturn));
void *memcpy(void *to, const void *from, size_t bytes);
void *memmove(void *to, const void *from, size_t bytes);
void *memset(void *to, int byte, size_t bytes);
int memcmp(const void *a, const void *b, size_t bytes);
size_t strlen(const char *text);
int strcmp(const char *a, const char *b);
char *strstr(const char *text, const char *part);
char *strerror(int number);
long strtol(const char *text, char **end, int base);
int snprintf(char *to, size_t bytes, const char *format, ...) PRINTF(3, 4);
int vsnprintf(char *to, size_t bytes, const char *format, va_list values);
int open(const char *path, int flags, ...);
int close(int fd);
ssize_t read(int fd, void *to, size_t bytes);
ssize_t write(int fd, const void *from, size_t bytes);
ssize_t pread(int fd, void *to, size_t bytes, long offset);
long lseek(int fd, long offset, int whence);
int fsync(int fd);
int rename(const char *from, const char *to);
int unlink(const char *path);
int mkdir(const char *path, unsigned mode);
int statvfs(const char *path, struct statvfs *result);
DIR *opendir(const char *path);
struct dirent *readdir(DIR *folder);
int closedir(DIR *folder);
int pipe2(int fds[2], int flags);
int eventfd(unsigned initial, int flags);
int poll(struct pollfd *fds, unsigned long count, int timeout_ms);
int socket(int domain, int type, int protocol);
int bind(int fd, const void *address, unsigned bytes);
int listen(int fd, int backlog);
int accept4(int fd, void *address, unsigned *bytes, int flags);
int getsockopt(int fd, int level, int name, void *value, unsigned *bytes);
ssize_t send(int fd, const void *from, size_t bytes, int flags);
int clock_gettime(int clock, struct timespec *now);
int getpid(void);
int setsid(void);
int pthread_create(pthread_t *thread, const void *attributes, void *(*run)(void *), void *argument);
int pthread_join(pthread_t thread, void **result);
int pthread_mutex_lock(pthread_mutex_t *mutex);
int pthread_mutex_unlock(pthread_mutex_t *mutex);
int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);
int pthread_cond_broadcast(pthread_cond_t *condition);

// from libm.so
float sinf(float radians);
float cosf(float radians);
void sincosf(float radians, float *sine, float *cosine);
float sqrtf(float value);
float powf(float base, float exponent);
float floorf(float value);

// from libdl.so
void *dlopen(const char *name, int flags);
void *dlsym(void *library, const char *name);

// from liblog.so
int __android_log_write(int priority, const char *tag, const char *text);
