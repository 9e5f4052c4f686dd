#include "support/case.h"

#include <inttypes.h>

ref_geometry case_geometry(const test_case *test) {
    return ref_lay_window(&test->window, test->full, test->pooled[0] ? test->pooled : NULL);
}

unsigned case_roles(const test_case *test) {
    const ref_signature *signature = ref_signature_of(test->operation);
    unsigned shape_only = signature->family == REF_FAMILY_INDICES ? REF_BIT(REF_X) : 0;
    return (signature->inputs | signature->outputs | shape_only) & ~test->omitted;
}

clpool_tensor case_shape(const test_case *test, ref_role role) {
    if (role == REF_SAMPLES)
        return (clpool_tensor){
            .dtype = test->samples_dtype,
            .rank = 3,
            .shape = {test->no_batch_axis ? 1 : test->batch, test->channels, test->window.rank}};
    clpool_tensor view = {.dtype =
                              role == REF_Y && test->sum_dtype ? test->sum_dtype : test->dtype};
    if (role >= REF_INDICES)
        view.dtype = role == REF_INDICES ? test->index_dtype : test->converted_dtype;
    if (!test->no_batch_axis)
        view.shape[view.rank++] = test->batch;
    view.shape[view.rank++] = test->channels;
    ref_geometry geometry = case_geometry(test);
    for (int a = 0; a < test->window.rank; a++)
        view.shape[view.rank++] = ref_is_full_size(role) ? test->full[a] : geometry.axes[a].output;
    return view;
}

void suit_operation(test_case *test) {
    if (test->operation == REF_QUANTIZED_AVG_POOL) {
        test->dtype = CLPOOL_UINT8;
        test->quantization =
            (clpool_quantization){0.5, 0.75, .zero_point = 100, .output_zero_point = 9};
    }
    if (test->operation != REF_FRACTIONAL_MAX_POOL)
        return;
    clpool_window window = {.rank = test->window.rank, .placement = CLPOOL_FRACTIONAL};
    for (int a = 0; a < window.rank; a++) {
        window.size[a] = test->window.size[a];
        window.adaptive_output[a] = (test->full[a] - window.size[a]) * 2 / 3 + 1;
    }
    test->window = window;
    test->index_dtype = CLPOOL_INT64;
}

void arrange_all(test_case *test, axis_order order) {
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++)
        test->arrangements[role] = (arrangement){.order = order};
}

static void print_list(FILE *file, const char *name, const int64_t *list, int count) {
    fprintf(file, " .%s = {", name);
    for (int i = 0; i < count; i++)
        fprintf(file, "%s%" PRId64, i ? ", " : "", list[i]);
    fputs("},", file);
}

static void print_setting(FILE *file, const char *name, int64_t value) {
    if (value)
        fprintf(file, " .%s = %" PRId64 ",", name, value);
}

/* As a C initialiser. */
static void print_window(FILE *file, const clpool_window *window) {
#define LIST(member) print_list(file, #member, window->member, window->rank)
#define SETTING(member) print_setting(file, #member, window->member)
    fputs("  window {", file);
    SETTING(rank);
    SETTING(placement);
    if (window->placement == CLPOOL_SLIDING) {
        LIST(size);
        LIST(stride);
        LIST(dilation);
        LIST(pad_low);
        LIST(pad_high);
    } else {
        LIST(size);
        LIST(adaptive_output);
    }
    SETTING(divisor);
    SETTING(padding);
    SETTING(rounding);
    SETTING(ceil_rule);
    SETTING(default_stride);
    SETTING(empty_rule);
    SETTING(divisor_rule);
    SETTING(nan_rule);
    SETTING(tie_rule);
    SETTING(lp_rule);
    SETTING(index_format);
    fputs(" }\n", file);
}

void print_case(FILE *file, const test_case *test) {
    fprintf(file,
            "CLPOOL_TEST_OPERATION=%s CLPOOL_TEST_VARIANT=%s CLPOOL_TEST_SEED=%" PRIu64 "\n"
            "  accumulate %d, p %g, converted format %d, value kind %d, index kind %d\n",
            ref_signature_of(test->operation)->name, test->variant ? test->variant : "any",
            test->seed, test->accumulate, test->p, test->converted_format, test->values,
            test->indices);
    const clpool_quantization *q = &test->quantization;
    fprintf(file, "  activation %s, scales %g and %g, zero points %d and %d\n",
            clpool_activation_name(test->activation), q->scale, q->output_scale, q->zero_point,
            q->output_zero_point);
    print_window(file, &test->window);
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        if (!(case_roles(test) & REF_BIT(role)))
            continue;
        clpool_tensor view = case_shape(test, role);
        arrange(&test->arrangements[role], !test->no_batch_axis || role == REF_SAMPLES, &view);
        fprintf(file, "  %s %s {", ref_role_name(role), clpool_dtype_name(view.dtype));
        print_list(file, "shape", view.shape, view.rank);
        print_list(file, "strides", view.strides, view.rank);
        fprintf(file, " .offset = %" PRId64 " }\n", view.offset);
    }
}
