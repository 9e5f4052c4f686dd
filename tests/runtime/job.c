#include "job.h"

#include <math.h>

const clpool_window job_window = {.rank = 2, .size = {2, 2}};

static clpool_tensor planes_of_side(int64_t side) {
    return clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 4,
                               (int64_t[]){1, JOB_PLANES, side, side});
}

static int window_of(int cell) {
    return cell / JOB_SIDE / 2 * (JOB_SIDE / 2) + cell % JOB_SIDE / 2;
}

job describe_job(clpool_runtime *runtime, int seed) {
    job work = {
        .runtime = runtime, .x = planes_of_side(JOB_SIDE), .y = planes_of_side(JOB_SIDE / 2)};
    for (int i = 0; i < JOB_INPUTS; i++) {
        work.input[i] = (float)(1 + seed + i * 101 % JOB_INPUTS);
        work.expected[window_of(i)] = fmaxf(work.expected[window_of(i)], work.input[i]);
    }
    for (int i = 0; i < JOB_INPUTS; i++)
        if (work.input[i] == work.expected[window_of(i)])
            work.expected_gradient[i] = work.input[i];
    return work;
}

bool prepare_job(job *work) {
    static const float zeros[JOB_OUTPUTS];
    return clpool_allocate(work->runtime, &work->x) == CLPOOL_OK &&
           clpool_allocate(work->runtime, &work->y) == CLPOOL_OK &&
           clpool_upload(work->runtime, &work->x, work->input, NULL) == CLPOOL_OK &&
           clpool_upload(work->runtime, &work->y, zeros, NULL) == CLPOOL_OK;
}

void release_job(job *work) {
    clpool_release(&work->x);
    clpool_release(&work->y);
}

clpool_status pool_job(const job *work, const clpool_launch *launch) {
    return clpool_max_pool(work->runtime, &job_window, &work->x, &work->y, NULL, launch);
}

bool same_floats(const float *a, const float *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

bool job_is_right(const job *work) {
    float output[JOB_OUTPUTS];
    return clpool_download(work->runtime, &work->y, output, NULL) == CLPOOL_OK &&
           same_floats(output, work->expected, JOB_OUTPUTS);
}

bool pools_correctly(clpool_runtime *runtime, int seed) {
    job work = describe_job(runtime, seed);
    bool right = prepare_job(&work) && pool_job(&work, NULL) == CLPOOL_OK && job_is_right(&work);
    release_job(&work);
    return right;
}
