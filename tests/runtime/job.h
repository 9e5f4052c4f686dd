/* One small 2x2 max pooling with a known answer. Nothing here asserts, so any thread may use it. */
#ifndef TESTS_RUNTIME_JOB_H
#define TESTS_RUNTIME_JOB_H

#include <clpool/clpool.h>

enum {
    JOB_SIDE = 8,
    JOB_PLANES = 4,
    JOB_INPUTS = JOB_PLANES * JOB_SIDE * JOB_SIDE,
    JOB_OUTPUTS = JOB_INPUTS / 4,
};

extern const clpool_window job_window;

typedef struct job {
    clpool_runtime *runtime;
    clpool_tensor x, y;
    float input[JOB_INPUTS]; /* all different, and above 0 */
    float expected[JOB_OUTPUTS];
    float expected_gradient[JOB_INPUTS]; /* with y as its own gradient */
} job;

/* A job without buffers. Different seeds give different answers. */
job describe_job(clpool_runtime *runtime, int seed);

/* Allocates x and y, uploads the input, and zeroes y. */
bool prepare_job(job *work);
void release_job(job *work);

clpool_status pool_job(const job *work, const clpool_launch *launch);

bool same_floats(const float *a, const float *b, size_t count);

/* Downloads y and compares it. */
bool job_is_right(const job *work);

/* All of the above. */
bool pools_correctly(clpool_runtime *runtime, int seed);

#endif
