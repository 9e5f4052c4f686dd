/* Descriptions go through every public operation, on an imagined device, and through the searches
 * for overlaps and for equivalent windows. */
#include "attempt.h"
#include "core/arithmetic.h"
#include "core/frameworks_fit.h"
#include "core/overlap.h"
#include "core/tensor.h"
#include "fuzz.h"

enum {
    MOST_BYTES_LISTED = 256,
    SEARCH_STEPS = 256,
};

/* Adds to `uses` one for each element that covers a byte. */
static void count_uses(const clpool_tensor *tensor, int axis, int64_t element, int *uses) {
    int64_t size = (int64_t)clpool_dtype_size(tensor->dtype);
    for (int64_t i = 0; i < (axis < tensor->rank ? tensor->shape[axis] : size); i++)
        if (axis < tensor->rank)
            count_uses(tensor, axis + 1, element + i * tensor->strides[axis], uses);
        else
            uses[element * size + i]++;
}

static void try_overlap(attempt *t) {
    clpool_tensor pair[2];
    int uses[2][MOST_BYTES_LISTED] = {0};
    bool listed = true;
    for (int i = 0; i < 2; i++) {
        pair[i] = draw_tensor(&t->from, draw_choice(&t->from, CLPOOL_MAX_RANK + 1));
        int64_t bytes = clpool_tensor_bytes(&pair[i]), elements = clpool_tensor_elements(&pair[i]);
        if (bytes < 0)
            return;
        listed &= bytes <= MOST_BYTES_LISTED && elements <= MOST_BYTES_LISTED;
        if (listed && elements > 0)
            count_uses(&pair[i], 0, pair[i].offset, uses[i]);
    }
    bool itself = clp_may_overlap_itself(pair), each_other = clp_may_overlap(pair, 0, pair + 1, 0);
    bool dense = clp_is_dense(pair);
    for (int byte = 0; listed && byte < MOST_BYTES_LISTED; byte++) {
        REQUIRE(uses[0][byte] <= 1 || (itself && !dense));
        REQUIRE(!uses[0][byte] || !uses[1][byte] || each_other);
    }
}

static void try_frameworks(attempt *t) {
    clpool_window window = draw_window(&t->from), equivalent;
    clpool_tensor plane = draw_tensor(&t->from, CLPOOL_MAX_WINDOW_RANK);
    clpool_framework framework = draw_choice(&t->from, CLPOOL_ONNX + 1);
    clpool_pool_kind kind = draw_choice(&t->from, CLPOOL_POOL_LP + 1);
    if (draw_rarely(&t->from))
        clpool_window_like(&window, framework, kind);
    clpool_framework_accepts(framework, kind, &window, plane.shape);
    if (clp_search_equivalent(kind, &window, plane.shape, SEARCH_STEPS, &equivalent) != CLPOOL_OK)
        return;
    clpool_axis before[CLPOOL_MAX_WINDOW_RANK], after[CLPOOL_MAX_WINDOW_RANK];
    kind = kind == CLPOOL_POOL_SUM ? CLPOOL_POOL_AVG : kind;
    REQUIRE(clpool_framework_accepts(CLPOOL_PYTORCH, kind, &equivalent, plane.shape) == CLPOOL_OK);
    REQUIRE(clpool_window_axes(&window, plane.shape, before) == CLPOOL_OK);
    REQUIRE(clpool_window_axes(&equivalent, plane.shape, after) == CLPOOL_OK);
    for (int i = 0; i < window.rank; i++)
        REQUIRE(before[i].output == after[i].output);
}

static subject *const subjects[] = {try_overlap, try_frameworks, try_pooling,     try_convolution,
                                    try_split,   try_regions,    try_elementwise, try_reduction,
                                    try_norm,    try_softmax,    try_loss,        try_gather,
                                    try_random,  try_optimizer,  try_resampling,  try_product};

/* The first byte names an operation's cases, or past the last a subject. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static attempt t;
    if (size == 0)
        return 0;
    const char *operation = clpool_operation_name(*bytes);
    open_attempt(&t, bytes + 1, size - 1);
    if (operation)
        try_case(&t, operation);
    else
        subjects[*bytes % CLP_COUNT(subjects)](&t);
    forget_runtime();
    return 0;
}

/* An operation whose plainest input is refused would have only its checks fuzzed. */
// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's type
int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    for (size_t i = 0; clpool_operation_name(i); i++) {
        LLVMFuzzerTestOneInput(&(uint8_t){(uint8_t)i}, 1);
        if (count_accepted(clpool_operation_name(i)) == 0) {
            fprintf(stderr, "no call of %s is planned: %s\n", clpool_operation_name(i),
                    clpool_last_error());
            abort();
        }
    }
    return atexit(report_accepted);
}
