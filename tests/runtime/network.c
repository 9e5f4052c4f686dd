#include "network.h"

enum {
    CHANNELS = 2,
    MOST_SAMPLES = 10,
    MOST_WINDOWS = 50,
    MOST_CELLS = MOST_SAMPLES * CHANNELS * 2 * MOST_WINDOWS,
    OFFSETS = NETWORK_SHAPES / MOST_SAMPLES / MOST_WINDOWS
};

enum {
    X,
    W,
    CONVOLVED,
    POOLED,
    FIRST,
    SECOND,
    TENSORS
};

static clpool_tensor lines(int64_t batch, int64_t channels, int64_t length) {
    return clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 3,
                               (int64_t[]){batch, channels, length});
}

/* The input counts upwards, and the second channel of the result triples the first's maxima. */
bool network_is_right(clpool_runtime *runtime, int number, clpool_tuning *tuning) {
    static const float weights[] = {0, 0, 3, 0};
    int batch = 1 + number % MOST_SAMPLES, windows = 1 + number / MOST_SAMPLES % MOST_WINDOWS;
    clpool_tensor t[TENSORS] = {
        [X] = lines(batch, CHANNELS, 2 * windows),
        [W] = lines(CHANNELS, CHANNELS, 1),
        [CONVOLVED] = lines(batch, CHANNELS, 2 * windows),
        [POOLED] = lines(batch, CHANNELS, windows),
        [FIRST] = lines(batch, 1, windows),
        [SECOND] = lines(batch, 1, windows),
    };
    t[CONVOLVED].offset = t[POOLED].offset = number / MOST_SAMPLES / MOST_WINDOWS % OFFSETS;
    float cells[MOST_CELLS];
    for (int i = 0; i < batch * CHANNELS * 2 * windows; i++)
        cells[i] = (float)(number + i);

    bool failed = false;
    for (int i = 0; i < TENSORS; i++)
        failed = failed || clpool_allocate(runtime, &t[i]);
    failed = failed || clpool_upload(runtime, &t[X], cells, NULL) ||
             clpool_upload(runtime, &t[W], weights, NULL) ||
             clpool_conv(runtime, &(clpool_window){.rank = 1}, 1, &t[X], &t[W], NULL, &t[CONVOLVED],
                         &(clpool_launch){.variant = "cpu_tiles"}) ||
             clpool_max_pool(runtime, &(clpool_window){.rank = 1, .size = {2}}, &t[CONVOLVED],
                             &t[POOLED], NULL, NULL) ||
             clpool_split(runtime, &(clpool_partition){.axis = 1, .count = CHANNELS}, &t[POOLED],
                          &t[FIRST], &(clpool_launch){.tuning = tuning}) ||
             clpool_download(runtime, &t[SECOND], cells, NULL);
    for (int i = 0; i < TENSORS; i++)
        clpool_release(&t[i]);
    for (int i = 0; i < batch * windows && !failed; i++) {
        int last_of_window = i / windows * CHANNELS * 2 * windows + i % windows * 2 + 1;
        failed = cells[i] != (float)(3 * (number + last_of_window));
    }
    return !failed;
}
