/* Threads that make this process's first calls together. Prints nothing unless it fails.
 *   first_calls THREADS STACK_KIB */
#include "job.h"
#include "network.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_THREADS = 16
};

static pthread_barrier_t start;
static atomic_int arrivals, failures;
static long thread_count;

static bool has_devices(void) {
    size_t count;
    return clpool_list_devices(NULL, 0, &count) == CLPOOL_OK && count > 0;
}

/* Several runtimes must not run kernels of many sizes at once: see docs/limits.md. */
static bool works(void) {
    clpool_runtime *runtime;
    bool right = clpool_runtime_create(NULL, &runtime) == CLPOOL_OK &&
                 pools_correctly(runtime, 0) &&
                 (thread_count > 1 || network_is_right(runtime, 0, &(clpool_tuning){0}));
    clpool_runtime_destroy(runtime);
    return right;
}

static void *call(void *unused) {
    bool lists_first = arrivals++ % 2;
    pthread_barrier_wait(&start);
    if (!((!lists_first || has_devices()) && works() && has_devices())) {
        printf("failed: %s\n", clpool_last_error());
        failures++;
    }
    return unused;
}

int main(int argc, char **argv) {
    pthread_t threads[MOST_THREADS];
    pthread_attr_t attributes;
    long count = thread_count = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS || pthread_attr_init(&attributes) ||
        pthread_attr_setstacksize(&attributes, strtoul(argv[2], NULL, 10) << 10) ||
        pthread_barrier_init(&start, NULL, (unsigned)count))
        return 2;
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], &attributes, call, NULL))
            return 2;
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return failures > 0;
}
