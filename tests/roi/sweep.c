/* Usage: test_roi_sweep [slow]
 * Every variant on seeded boxes, sound and wild, against the reference. Tensors reach both ends of
 * memory between fences, or lie between guards. `slow` has the types other than float32. */
#include "roi.h"
#include "support/arrangement.h"
#include "support/device.h"
#include "support/fence.h"
#include "support/random.h"

#include <clpool/clpool.h>
#include <float.h>
#include <stdlib.h>

enum {
    SEEDS = 60
};

static bool slow;

typedef struct session {
    roi_call call;
    clpool_launch launch;
    random_source source;
    struct {
        size_t bytes;
        unsigned char *sent;
        fence memory;
    } buffers[ROI_ROLES];
} session;

static bool is_output(const session *s, roi_role role) {
    return role == roi_output_of(s->call.operation) ||
           (role == ROI_INDICES && s->call.operation == ROI_POOL_FORWARD);
}

/* Whole numbers and halves put samples and bins' ends exactly on the plane's edges. */
static double draw_coordinate(session *s, double cells) {
    static const double wild[] = {NAN, INFINITY, -INFINITY, 1e30, -3e9, 1.7e7, 6e4, -6e4, 3000};
    double scale = s->call.roi.spatial_scale ? s->call.roi.spatial_scale : 1;
    double at = random_real(&s->source, -4, cells + 4);
    if (one_in(&s->source, 40))
        return PICK(&s->source, wild);
    return (one_in(&s->source, 2) ? round(2 * at) / 2 : at) / scale;
}

static ref_value draw_value(session *s, roi_role role, int64_t element) {
    static const double specials[] = {NAN, INFINITY, -INFINITY, -FLT_MAX, 0, -0.0};
    static const double bad_images[] = {-1, 3, 1e9, -0.5, 0.5, NAN};
    static const int64_t bad_indices[] = {
        -1, -2, INT32_MAX, INT32_MIN, (INT64_C(1) << 32) + 1, INT64_MIN};
    random_source *source = &s->source;
    const int64_t *full = s->call.tensors[ROI_FULL].view.shape;
    int64_t columns = s->call.tensors[ROI_BOXES].view.shape[1];
    int64_t entry = role == ROI_BOXES ? element % columns + 5 - columns : 0;
    if (role >= ROI_BOXES && entry == 0 && one_in(source, 12))
        return role == ROI_BOXES ? ref_real(PICK(source, bad_images))
                                 : ref_integer(PICK(source, bad_indices));
    if (role == ROI_INDICES)
        return ref_integer(random_between(source, 0, full[2] * full[3]));
    if (role >= ROI_BOXES)
        return entry ? ref_real(draw_coordinate(s, (double)full[entry % 2 ? 3 : 2]))
                     : ref_integer(random_between(source, 0, full[0] ? full[0] - 1 : 0));
    if (s->call.operation == ROI_POOL_FORWARD)
        return ref_real(one_in(source, 6) ? PICK(source, specials)
                                          : (double)random_between(source, -9, 3));
    return ref_real(random_real(source, -1, 1));
}

static void add_tensor(session *s, roi_role role, clpool_tensor view, axis_order order) {
    random_source *source = &s->source;
    arrangement how = {view.rank == 4 ? order : ORDER_NCHW, .unguarded = one_in(source, 2),
                       .offset = (int)random_between(source, 0, 3)};
    if (one_in(source, 6)) {
        how.order = ORDER_PERMUTED;
        how.permutation = random_bits(source);
        how.reversed = (unsigned)random_bits(source) & 15;
    }
    how.gaps[random_between(source, 0, 3)] = one_in(source, 4) ? 3 : 0;
    size_t bytes = s->buffers[role].bytes =
        (size_t)arrange(&how, true, &view) * ref_dtype_size(view.dtype);
    s->buffers[role].memory = raise_fence(bytes, one_in(source, 2));
    view.buffer = clCreateBuffer(clpool_runtime_context(test_runtime()), CL_MEM_USE_HOST_PTR, bytes,
                                 s->buffers[role].memory.inside, NULL);
    ref_tensor sent = {view, s->buffers[role].sent = memset(malloc(bytes), 0xff, bytes)};
    for (int64_t i = 0; i < ref_element_count(&view); i++)
        ref_set(&sent, i,
                is_output(s, role) && !s->launch.accumulate ? ref_integer(77)
                                                            : draw_value(s, role, i));
    s->call.tensors[role] = (ref_tensor){view, malloc(bytes)};
}

static int64_t draw_size(random_source *source, int64_t most) {
    return one_in(source, 40) ? 0 : random_between(source, 1, one_in(source, 3) ? 3 : most);
}

static void draw_call(session *s, clpool_dtype dtype) {
    static const double scales[] = {0, 0.25, 0.3, 2};
    random_source *source = &s->source;
    roi_operation operation = s->call.operation;
    s->call.roi = (clpool_roi){{random_between(source, 1, 7), random_between(source, 1, 7)},
                               PICK(source, scales),
                               one_in(source, 2) ? 0 : random_between(source, 1, 5),
                               .aligned = one_in(source, 2),
                               .mode = operation != ROI_ALIGN_BACKWARD && one_in(source, 5)};
    s->launch.accumulate = operation != ROI_POOL_FORWARD && !s->call.roi.mode && one_in(source, 3);
    axis_order order = one_in(source, 2) ? ORDER_NCHW : ORDER_NHWC;
    int64_t channels =
        one_in(source, 2) ? 16 * random_between(source, 1, 5) : draw_size(source, 70);
    int64_t boxes = draw_size(source, 70);
    bool apart = one_in(source, 2);
    clpool_tensor full = {
        .dtype = dtype,
        .rank = 4,
        .shape = {draw_size(source, 3), channels, draw_size(source, 12), draw_size(source, 20)}};
    clpool_tensor pooled = {
        .dtype = dtype,
        .rank = 4,
        .shape = {boxes, channels, s->call.roi.output[0], s->call.roi.output[1]}};
    s->call.tensors[ROI_BOXES].view =
        (clpool_tensor){.dtype = one_in(source, 2) ? dtype : CLPOOL_FLOAT32,
                        .rank = 2,
                        .shape = {boxes, apart ? 4 : 5}};
    s->call.tensors[ROI_FULL].view = full;
    add_tensor(s, ROI_FULL, full, order);
    add_tensor(s, ROI_POOLED, pooled, order);
    add_tensor(s, ROI_BOXES, s->call.tensors[ROI_BOXES].view, order);
    pooled.dtype = one_in(source, 2) ? CLPOOL_INT32 : CLPOOL_INT64;
    if (operation > ROI_POOL_FORWARD || (operation == ROI_POOL_FORWARD && !one_in(source, 4)))
        add_tensor(s, ROI_INDICES, pooled, order);
    pooled.rank = 1;
    if (apart)
        add_tensor(s, ROI_BATCH_INDICES, pooled, order);
    s->call.before = s->launch.accumulate ? s->buffers[roi_output_of(operation)].sent : NULL;
}

#define EACH_TENSOR(s, role)                                                                       \
    for (roi_role role = 0; (role) < ROI_ROLES; (role)++)                                          \
        if ((s)->buffers[role].bytes)

static clpool_status run(session *s) {
    cl_command_queue queue = clpool_runtime_queue(test_runtime());
    const ref_tensor *t = s->call.tensors;
    EACH_TENSOR (s, role)
        ck_assert(!clEnqueueWriteBuffer(queue, t[role].view.buffer, CL_TRUE, 0,
                                        s->buffers[role].bytes, s->buffers[role].sent, 0, NULL,
                                        NULL));
    clpool_status status = invoke_roi(test_runtime(), &s->call, &s->launch);
    EACH_TENSOR (s, role)
        ck_assert(!clEnqueueReadBuffer(queue, t[role].view.buffer, CL_TRUE, 0,
                                       s->buffers[role].bytes, t[role].data, 0, NULL, NULL));
    return status;
}

static void check_repeats(session *s) {
    roi_role role = roi_output_of(s->call.operation);
    size_t bytes = s->buffers[role].bytes;
    void *first = memcpy(malloc(bytes), s->call.tensors[role].data, bytes);
    ck_assert_ok(run(s));
    ck_assert_mem_eq(first, s->call.tensors[role].data, bytes);
    free(first);
}

/* Spoils what was received. */
static bool is_untouched(const session *s, roi_role role) {
    const ref_tensor *tensor = &s->call.tensors[role];
    size_t size = ref_dtype_size(tensor->view.dtype);
    for (int64_t i = 0; is_output(s, role) && i < ref_element_count(&tensor->view); i++) {
        size_t at = (size_t)ref_position(&tensor->view, i) * size;
        memcpy((char *)tensor->data + at, s->buffers[role].sent + at, size);
    }
    return memcmp(tensor->data, s->buffers[role].sent, s->buffers[role].bytes) == 0;
}

static bool try_seed(roi_operation operation, const char *variant, clpool_dtype dtype, int seed) {
    session s = {.call.operation = operation,
                 .launch.variant = variant,
                 .source = random_from((uint64_t)seed, operation)};
    draw_call(&s, dtype);
    clpool_status status = run(&s);
    char message[REF_MESSAGE_SIZE];
    ck_assert_msg(status ? status == CLPOOL_UNSUPPORTED : roi_verify(&s.call, 1, message),
                  "%s/%s, %s, seed %d: %s", roi_operation_name(operation), variant,
                  clpool_dtype_name(dtype), seed, status ? clpool_last_error() : message);
    if (status == CLPOOL_OK)
        check_repeats(&s);
    EACH_TENSOR (&s, role) {
        ck_assert_msg(is_untouched(&s, role), "seed %d: tensor %d changed", seed, role);
        clReleaseMemObject(s.call.tensors[role].view.buffer);
        lower_fence(&s.buffers[role].memory);
        free(s.buffers[role].sent);
        free(s.call.tensors[role].data);
    }
    return status == CLPOOL_OK;
}

START_TEST(every_variant_matches_the_reference) {
    roi_operation operation = (roi_operation)(_i % ROI_OPERATIONS);
    clpool_dtype dtype = (clpool_dtype)(_i / ROI_OPERATIONS);
    const char *variant;
    if (dtype == CLPOOL_FLOAT64 && lacks_float64())
        return;
    for (size_t i = 0; (variant = clpool_variant_name(roi_operation_name(operation), i)); i++) {
        int ran = 0;
        for (int seed = 0; seed < SEEDS * (slow ? 5 : 1); seed++)
            ran += try_seed(operation, variant, dtype, seed);
        ck_assert_msg(ran >= SEEDS / 10, "%s took only %d cases", variant, ran);
    }
}
END_TEST

/* Its bins have millions of samples each, of which a few dozen reach the plane. */
START_TEST(the_largest_box_takes_no_longer_than_its_plane_needs) {
    enum {
        BOXES = 4096,
        CELLS = 64
    };
    static float boxes[BOXES][5], cells[CELLS], results[BOXES];
    for (int i = 0; i < 5 * BOXES; i++)
        boxes[i / 5][i % 5] = i % 5 == 0 ? 0 : i % 5 < 3 ? -0x1p22F : 0x1p22F;
    for (int i = 0; i < CELLS; i++)
        cells[i] = 0x1p46F;
    clpool_roi roi = {{1, 1}, .mode = _i};
    clpool_tensor t[] = {clpool_tensor_dense(NULL, CLPOOL_FLOAT32, 0, 4, (int64_t[]){1, 1, 8, 8}),
                         clpool_tensor_dense(NULL, CLPOOL_FLOAT32, 0, 2, (int64_t[]){BOXES, 5}),
                         {0}};
    ck_assert_ok(clpool_describe_roi(&roi, &t[0], &t[1], &t[2]));
    for (int i = 0; i < 3; i++)
        ck_assert_ok(clpool_allocate(test_runtime(), &t[i]));
    ck_assert(!clpool_upload(test_runtime(), &t[0], cells, NULL) &&
              !clpool_upload(test_runtime(), &t[1], boxes, NULL));
    ck_assert_ok(clpool_roi_align(test_runtime(), &roi, &t[0], &t[1], NULL, &t[2], NULL));
    ck_assert_ok(clpool_download(test_runtime(), &t[2], results, NULL));
    /* Of 2^46 samples, 9 x 9 lie in the plane, and those in its corners have a cell's whole weight.
     */
    ck_assert_float_eq(results[BOXES - 1], _i ? 0x1p46F : 81);
    for (int i = 0; i < 3; i++)
        clpool_release(&t[i]);
}
END_TEST

START_TEST(planes_are_staged_only_where_the_boxes_read_enough_of_them) {
    clpool_roi roi = {.output = {7, 7}};
    clpool_tensor x = clpool_tensor_dense(NULL, CLPOOL_FLOAT32, 0, 4,
                                          (int64_t[]){2, _i ? 256 : 1, 200, 304}),
                  y;
    clpool_tensor boxes = clpool_tensor_dense(NULL, CLPOOL_FLOAT32, 0, 2, (int64_t[]){32, 5});
    ck_assert_ok(clpool_describe_roi(&roi, &x, &boxes, &y));
    ck_assert_ok(clpool_roi_pool(test_runtime(), &roi, &x, &boxes, NULL, &y, NULL,
                                 &(clpool_launch){.compile_only = true}));
    ck_assert_int_eq(strcmp(last_test_variant(), "general") == 0, _i == 0);
}
END_TEST

int main(int argc, char **argv) {
    slow = argc > 1 && strcmp(argv[1], "slow") == 0;
    TCase *tests = device_tests();
    tcase_add_loop_test(tests, every_variant_matches_the_reference, 0,
                        ROI_OPERATIONS * (slow ? CLPOOL_BFLOAT16 + 1 : 1));
    tcase_add_loop_test(tests, the_largest_box_takes_no_longer_than_its_plane_needs, 0, 2);
    tcase_add_loop_test(tests, planes_are_staged_only_where_the_boxes_read_enough_of_them, 0, 2);
    return run_tests("roi sweep", tests);
}
