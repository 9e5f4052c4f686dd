/* Each bad call of ROI pooling is refused with its cause. */
#include "roi.h"
#include "support/device.h"

#include <clpool/clpool.h>

#define VIEW(role) call.tensors[ROI_##role].view
#define DENSE(type, ...)                                                                           \
    clpool_tensor_dense(NULL, CLPOOL_##type, CLPOOL_CHANNELS_FIRST,                                \
                        sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t),                        \
                        (int64_t[]){__VA_ARGS__})

static roi_call sound_call(roi_operation operation) {
    roi_call call = {operation, .roi.output = {2, 3}};
    VIEW(FULL) = DENSE(FLOAT32, 2, 4, 9, 11);
    VIEW(POOLED) = DENSE(FLOAT32, 6, 4, 2, 3);
    VIEW(BOXES) = DENSE(FLOAT32, 6, 5);
    VIEW(INDICES) = DENSE(INT32, 6, 4, 2, 3);
    return call;
}

#define REFUSED(operation, change, status, cause)                                                  \
    do {                                                                                           \
        roi_call call = sound_call(operation);                                                     \
        clpool_launch launch = {0};                                                                \
        change;                                                                                    \
        ck_assert_refused(invoke_roi(test_runtime(), &call, &launch), CLPOOL_##status, cause);     \
    } while (0)

START_TEST(bad_settings_and_tensors_are_refused_by_every_operation) {
    REFUSED(_i, call.roi.output[1] = 0, INVALID_ARGUMENT, "output[1] is 0");
    REFUSED(_i, call.roi.sampling_ratio = 4097, INVALID_ARGUMENT, "sampling_ratio is 4097");
    REFUSED(_i, call.roi.spatial_scale = NAN, INVALID_ARGUMENT, "spatial_scale is nan");
    REFUSED(_i, call.roi.mode = 2, INVALID_ARGUMENT, "mode is 2");
    REFUSED(_i, call.roi.reserved[7] = 1, INVALID_ARGUMENT, "reserved");
    REFUSED(_i, VIEW(BOXES).rank = 0, INVALID_ARGUMENT, "boxes");
    REFUSED(_i, VIEW(FULL).rank = 3, SHAPE_MISMATCH, "N x C x H x W");
    REFUSED(_i, VIEW(FULL) = DENSE(FLOAT32, 1, 4, 1, 4194305), TOO_LARGE, "sides of 2^22");
    REFUSED(_i, VIEW(BOXES).shape[1] = 4, SHAPE_MISMATCH, "K x 5 without");
    REFUSED(_i, VIEW(BATCH_INDICES) = DENSE(INT64, 6), SHAPE_MISMATCH, "K x 4 with");
    REFUSED(_i, (VIEW(BOXES).shape[1] = 4, VIEW(BATCH_INDICES) = DENSE(INT64, 5)), SHAPE_MISMATCH,
            "batch_indices is 5, but must be 6");
    REFUSED(_i, VIEW(POOLED).shape[0] = 5, SHAPE_MISMATCH, "must be 6x4x2x3");
    REFUSED(_i, VIEW(FULL).dtype = CLPOOL_INT32, TYPE_MISMATCH, "floating-point");
    REFUSED(_i, VIEW(POOLED).dtype = CLPOOL_FLOAT16, TYPE_MISMATCH, "must be float32");
    REFUSED(_i, VIEW(BOXES).dtype = CLPOOL_INT64, TYPE_MISMATCH, "boxes is int64");
    REFUSED(_i, (void)0, INVALID_ARGUMENT, "has no buffer");
}
END_TEST

START_TEST(each_operation_refuses_what_it_alone_cannot_do) {
    REFUSED(ROI_ALIGN_BACKWARD, call.roi.mode = CLPOOL_ROI_ONNX_MAX, UNSUPPORTED, "no gradient");
    REFUSED(ROI_POOL_FORWARD, launch.accumulate = true, INVALID_ARGUMENT, "accumulate");
    REFUSED(ROI_POOL_FORWARD, VIEW(INDICES).dtype = CLPOOL_UINT8, TYPE_MISMATCH, "int32 or int64");
    REFUSED(ROI_POOL_FORWARD, VIEW(FULL) = DENSE(FLOAT32, 1, 4, 65536, 65536), TYPE_MISMATCH,
            "must be int64");
    REFUSED(ROI_POOL_BACKWARD, VIEW(INDICES).rank = 0, INVALID_ARGUMENT, "indices");
    ck_assert_refused(clpool_describe_roi(NULL, NULL, NULL, NULL), CLPOOL_INVALID_ARGUMENT,
                      "roi is NULL");
}
END_TEST

int main(void) {
    TCase *tests = device_tests();
    tcase_add_loop_test(tests, bad_settings_and_tensors_are_refused_by_every_operation, 0,
                        ROI_OPERATIONS);
    tcase_add_test(tests, each_operation_refuses_what_it_alone_cannot_do);
    return run_tests("roi refusals", tests);
}
