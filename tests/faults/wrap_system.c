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
#include <sys/file.h>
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

WRAP(int, fclose, FILE *stream) {
    int result = __real_fclose(stream);
    return fails_with(ENOSPC, "fclose") ? EOF : result;
}

WRAP(DIR *, fdopendir, int descriptor) {
    return fails_with(ENOMEM, "fdopendir") ? NULL : __real_fdopendir(descriptor);
}

WRAP(FILE *, fdopen, int descriptor, const char *mode) {
    return fails_with(ENOMEM, "fdopen") ? NULL : __real_fdopen(descriptor, mode);
}

WRAP(int, openat, int folder, const char *name, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fails_with(ENOSPC, "openat") ? -1 : __real_openat(folder, name, flags, mode);
}

WRAP(int, flock, int file, int operation) {
    return operation != LOCK_UN && fails_with(ENOLCK, "flock") ? -1 : __real_flock(file, operation);
}

WRAP(ssize_t, read, int file, void *bytes, size_t size) {
    return fails_with(EIO, "read") ? -1 : __real_read(file, bytes, size);
}

/* A disk that fills up takes what fits. */
WRAP(int, fflush, FILE *stream) {
    int result = __real_fflush(stream);
    if (!fails_with(ENOSPC, "fflush") && !dies_while_writing)
        return result;
    if (ftruncate(fileno(stream), ftell(stream) / 2) == 0 && dies_while_writing)
        raise(SIGKILL);
    return EOF;
}

WRAP(int, fsync, int file) {
    (void)file; /* the real one would take most of the tests' time */
    return fails_with(ENOSPC, "fsync") ? -1 : 0;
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
