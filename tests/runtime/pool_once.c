/* For tests that need a process of their own. Prints nothing unless it fails. */
#include "job.h"

#include <stdio.h>

int main(void) {
    clpool_runtime *runtime;
    bool right = clpool_runtime_create(NULL, &runtime) == CLPOOL_OK && pools_correctly(runtime, 0);
    if (!right)
        fprintf(stderr, "failed: %s\n", clpool_last_error());
    clpool_runtime_destroy(runtime);
    return !right;
}
