#include "conv/tensors.h"

#include "reference/elements.h"
#include "support/random.h"

#include <stdlib.h>

static clpool_tensor made[256];
static int made_count;

clpool_tensor make_tensor(clpool_runtime *runtime, clpool_dtype dtype, int rank,
                          const int64_t *shape, int count, const double *values) {
    clpool_tensor tensor = clpool_tensor_dense(NULL, dtype, CLPOOL_CHANNELS_FIRST, rank, shape);
    ck_assert_int_lt(made_count, COUNT(made));
    ck_assert_ok(clpool_allocate(runtime, &tensor));
    void *data = malloc((size_t)clpool_tensor_bytes(&tensor) + 1);
    for (int64_t i = ref_element_count(&tensor); data && i-- > 0;)
        ref_store(dtype, data, i, ref_real(values[i % count]));
    clpool_status status = clpool_upload(runtime, &tensor, data, NULL);
    free(data);
    ck_assert_ok(status);
    return made[made_count++] = tensor;
}

bool holds(clpool_runtime *runtime, const clpool_tensor *tensor, int count, const double *values) {
    void *data = malloc((size_t)clpool_tensor_bytes(tensor));
    bool same = data && clpool_download(runtime, tensor, data, NULL) == CLPOOL_OK;
    for (int64_t i = ref_element_count(tensor); same && i-- > 0;)
        same = ref_load(tensor->dtype, data, i).real == values[i % count];
    free(data);
    return same;
}

void release_tensors(void) {
    while (made_count > 0)
        clpool_release(&made[--made_count]);
}
