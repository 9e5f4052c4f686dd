"""The C that a page's fragments take for granted. Each fragment is a block after its page's."""

HEAD = """
#include <clpool/clpool.h>
#include <stdio.h>
#include <stdlib.h>

static clpool_runtime *runtime;

static clpool_tensor make(clpool_dtype dtype, int rank, const int64_t *shape) {
    static const int64_t zeros[1024];
    clpool_tensor made = clpool_tensor_dense(NULL, dtype, CLPOOL_CHANNELS_FIRST, rank, shape);
    clpool_allocate(runtime, &made);
    clpool_upload(runtime, &made, zeros, NULL);
    return made;
}

#define FLOATS(...) \\
    make(CLPOOL_FLOAT32, sizeof((int[]){__VA_ARGS__}) / sizeof(int), (int64_t[]){__VA_ARGS__})

static const clpool_partition keep = {.axis = 1, .count = 3, .dropped = (bool[]){0, 1, 0}};

static clpool_status forward(const clpool_layer_call *call) {
    clpool_tensor parts[] = {call->y[0], call->y[0], call->y[1]};
    return clpool_split(call->runtime, &keep, call->x, parts, NULL);
}

static clpool_status backward(const clpool_layer_call *call) {
    clpool_tensor parts[] = {call->gy[0], call->gy[0], call->gy[1]};
    return clpool_split_backward(call->runtime, &keep, parts, call->gx, NULL);
}

int main(void) {
    clpool_runtime_create(NULL, &runtime);
    clpool_window window = {.rank = 2, .size = {2, 2}};
    clpool_tensor x = FLOATS(2, 3, 8, 8), gx = FLOATS(2, 3, 8, 8);
    clpool_tensor y = FLOATS(2, 3, 4, 4), gy = FLOATS(2, 3, 4, 4);
    clpool_tensor indices = make(CLPOOL_INT64, 4, y.shape);
"""

BY_PAGE = {
    "checker.md": "clpool_tensor part = FLOATS(2, 1, 8, 8);",
    "convolution.md": """
        int64_t groups = 1;
        clpool_tensor w = FLOATS(3, 3, 3, 3), gw = FLOATS(3, 3, 3, 3), bias = FLOATS(3);
    """,
    "embedding.md": """
        cl_command_queue queue = clpool_runtime_queue(runtime);
        cl_mem input = x.buffer, output = y.buffer;
        cl_event convolved;
        clEnqueueFillBuffer(queue, input, &(float){1}, 4, 0, 4, 0, NULL, &convolved);
    """,
    "roi.md": "clpool_tensor boxes = FLOATS(3, 5);",
    "split.md": """
        clpool_tensor gparts[] = {FLOATS(2, 1, 8, 8), FLOATS(2, 1, 8, 8), FLOATS(2, 1, 8, 8)};
    """,
}

TAIL = """
    fputs(clpool_last_error(), fopen("last_error", "w"));
    return clpool_finish(runtime);
}
"""
