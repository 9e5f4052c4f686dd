#include "bench.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("clpool-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void must(clpool_status status) {
    if (status != CLPOOL_OK)
        die("%s", clpool_last_error());
}

void must_cl(cl_int code, const char *call) {
    if (code != CL_SUCCESS)
        die("%s failed with OpenCL error %d", call, code);
}

void *must_allocate(size_t bytes) {
    void *memory = calloc(bytes ? bytes : 1, 1);
    if (!memory)
        die("cannot allocate %zu bytes", bytes);
    return memory;
}

void *must_resize(void *memory, size_t bytes) {
    memory = realloc(memory, bytes);
    if (!memory)
        die("cannot allocate %zu bytes", bytes);
    return memory;
}

double now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}
