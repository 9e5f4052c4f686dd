/* Max-pools a 4x4 plane, then puts each maximum back where it came from. */
#include <clpool/clpool.h>
#include <stdio.h>

int main(void) {
    float cells[4][4] = {{1, 2, 6, 3}, {3, 5, 2, 1}, {1, 2, 2, 1}, {7, 3, 4, 8}};
    clpool_window window = {.rank = 2, .size = {2, 2}};
    clpool_tensor y = {0}, indices = {0};
    clpool_tensor x = clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 4,
                                          (int64_t[]){1, 1, 4, 4});
    clpool_runtime *runtime = NULL;

    /* Success is 0, so the first failure ends the chain. */
    bool failed = clpool_describe_pooled(&window, &x, &y) ||
                  clpool_describe_indices(&window, &x, &indices) ||
                  clpool_runtime_create(NULL, &runtime) || clpool_allocate(runtime, &x) ||
                  clpool_allocate(runtime, &y) || clpool_allocate(runtime, &indices) ||
                  clpool_upload(runtime, &x, cells, NULL) ||
                  clpool_max_pool(runtime, &window, &x, &y, &indices, NULL) ||
                  clpool_max_unpool(runtime, &window, &y, &indices, &x, NULL) ||
                  clpool_download(runtime, &x, cells, NULL);
    if (failed)
        fprintf(stderr, "%s\n", clpool_last_error());
    else
        for (int h = 0; h < 4; h++)
            printf("%g %g %g %g\n", cells[h][0], cells[h][1], cells[h][2], cells[h][3]);

    clpool_release(&x);
    clpool_release(&y);
    clpool_release(&indices);
    clpool_runtime_destroy(runtime);
    return failed;
}
