/* What the parts of the benchmark share. It is a program, so a failure ends it. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <clpool/clpool.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
void must(clpool_status status);
void must_cl(cl_int code, const char *call);
void *must_allocate(size_t bytes);

/* `memory` may be NULL. */
void *must_resize(void *memory, size_t bytes);

double now_ms(void);

#endif
