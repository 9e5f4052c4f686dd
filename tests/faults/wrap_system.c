/* The heap, threads, the disk and the clock. */
#include "ledger.h"
#include "schedule.h"
#include "wrappers.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

bool dies_while_writing;

static bool fails_with(int error, const char *function) {
    bool fails = should_fail(function);
    if (fails)
        errno = error;
    return fails;
}

static void *held(void *block, const char *source) {
    ledger_hold(block, source);
    return block;
}

WRAP(void *, malloc, size_t size) {
    return fails_with(ENOMEM, "malloc") ? NULL : held(__real_malloc(size), "malloc");
}

WRAP(void *, calloc, size_t count, size_t size) {
    return fails_with(ENOMEM, "calloc") ? NULL : held(__real_calloc(count, size), "calloc");
}

WRAP(void *, realloc, void *block, size_t size) {
    if (fails_with(ENOMEM, "realloc"))
        return NULL;
    ledger_drop(block);
    return held(__real_realloc(block, size), "realloc");
}

WRAP(void, free, void *block) {
    ledger_drop(block);
    __real_free(block);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*function)(void *), void *argument) {
    return should_fail("pthread_create")
               ? EAGAIN
               : __real_pthread_create(thread, attributes, function, argument);
}

/* The text of the open memory stream, which becomes the library's block when that is closed. */
static _Thread_local char **stream_text;

WRAP(FILE *, open_memstream, char **text, size_t *length) {
    if (fails_with(ENOMEM, "open_memstream"))
        return NULL;
    stream_text = text;
    return __real_open_memstream(text, length);
}

WRAP(int, fclose, FILE *stream) {
    int result = __real_fclose(stream);
    char **text = stream_text;
    stream_text = NULL;
    if (text)
        ledger_hold(*text, "open_memstream");
    return !text && fails_with(ENOSPC, "fclose") ? EOF : result;
}

WRAP(DIR *, fdopendir, int descriptor) {
    return fails_with(ENOMEM, "fdopendir") ? NULL : __real_fdopendir(descriptor);
}

WRAP(FILE *, fopen, const char *path, const char *mode) {
    return fails_with(ENOSPC, "fopen") ? NULL : __real_fopen(path, mode);
}

#define READ_MODE(flags)                                                                           \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    mode_t mode = (flags)&O_CREAT ? va_arg(rest, mode_t) : 0;                                      \
    va_end(rest)

WRAP(int, open, const char *path, int flags, ...) {
    READ_MODE(flags);
    return fails_with(EMFILE, "open") ? -1 : __real_open(path, flags, mode);
}

WRAP(int, openat, int folder, const char *name, int flags, ...) {
    READ_MODE(flags);
    return fails_with(ENOSPC, "openat") ? -1 : __real_openat(folder, name, flags, mode);
}

WRAP(ssize_t, read, int file, void *bytes, size_t size) {
    return fails_with(EIO, "read") ? -1 : __real_read(file, bytes, size);
}

WRAP(ssize_t, readv, int file, const struct iovec *parts, int count) {
    return fails_with(EIO, "readv") ? -1 : __real_readv(file, parts, count);
}

/* A disk that fills up takes what fits. */
WRAP(ssize_t, writev, int file, const struct iovec *parts, int count) {
    if (!should_fail("writev") && !dies_while_writing)
        return __real_writev(file, parts, count);
    ssize_t written = __real_writev(file, parts, count - 1) +
                      write(file, parts[count - 1].iov_base, parts[count - 1].iov_len / 2);
    if (dies_while_writing)
        raise(SIGKILL);
    return written;
}

WRAP(int, fsync, int file) {
    (void)file; /* the real one would take most of the tests' time */
    return fails_with(ENOSPC, "fsync") ? -1 : 0;
}

WRAP(int, rename, const char *from, const char *to) {
    return fails_with(ENOSPC, "rename") ? -1 : __real_rename(from, to);
}

WRAP(int, renameat, int from_folder, const char *from, int to_folder, const char *to) {
    return fails_with(ENOSPC, "renameat") ? -1 : __real_renameat(from_folder, from, to_folder, to);
}

/* Everything seems to take a second, so that tuning times each call once and repeats itself. */
WRAP(int, clock_gettime, clockid_t clock, struct timespec *now) {
    static atomic_int seconds;
    if (clock != CLOCK_MONOTONIC)
        return __real_clock_gettime(clock, now);
    *now = (struct timespec){.tv_sec = seconds++};
    return 0;
}
