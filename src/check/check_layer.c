/* clpool_check_layer(): the order of the checks, and which failures stop the later ones. */
#include "check/checks.h"

#include "platform/threads.h"

#include <math.h>
#include <string.h>

enum {
    DEFAULT_DIRECTIONS = 3,
    LEAST_STACK = 48 << 10
};

static double coarsest_roundoff(const clpool_layer_tensor *tensors, int count, double roundoff) {
    for (int i = 0; i < count; i++)
        roundoff = fmax(roundoff, clp_roundoff(tensors[i].description.dtype));
    return roundoff;
}

static clpool_check_options with_defaults(const clpool_layer *layer,
                                          const clpool_check_options *given) {
    clpool_check_options options = given ? *given : (clpool_check_options){0};
    if (options.directions == 0)
        options.directions = DEFAULT_DIRECTIONS;
    options.roundoff = coarsest_roundoff(layer->inputs, layer->input_count, options.roundoff);
    options.roundoff = coarsest_roundoff(layer->outputs, layer->output_count, options.roundoff);
    return options;
}

static clpool_status run_checks(const clp_rig *rig) {
    bool erratic = false;
    clp_draw_inputs(rig);
    CLP_TRY(clp_check_memory(rig, &erratic));
    /* Values mean nothing if they change by themselves, or if the layer damages its tensors. */
    if (erratic || clp_has_failed(rig->checker, CLPOOL_CHECK_BOUNDS) ||
        clp_has_failed(rig->checker, CLPOOL_CHECK_INPUTS))
        return CLPOOL_OK;
    CLP_TRY(clp_check_inference(rig));
    CLP_TRY(clp_check_batch(rig));
    CLP_TRY(clp_check_derivative(rig, CLPOOL_CHECK_GRADIENT));
    return clp_check_derivative(rig, CLPOOL_CHECK_SECOND_ORDER);
}

static void conclude(const clp_checker *checker) {
    clpool_check_report *report = checker->report;
    report->passed = true;
    for (clpool_check check = 0; clpool_check_name(check); check++) {
        const clpool_check_result *result = &report->results[check];
        report->passed &= result->verdict <= CLPOOL_VERDICT_PASSED;
        if (result->verdict == CLPOOL_VERDICT_SKIPPED && !*result->message)
            clp_record(checker, check, CLPOOL_VERDICT_SKIPPED, "another check failed first");
    }
}

static clpool_status check_layer(clpool_runtime *runtime, const clpool_layer *layer,
                                 const clpool_check_options *options, clpool_check_report *report) {
    if (!report)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "report is NULL");
    memset(report, 0, sizeof *report);
    CLP_TRY(clp_check_layer_arguments(runtime, layer, options));
    /* The layer's callbacks may count on their thread, so no other can take this call. */
    if (clp_stack_left() < LEAST_STACK)
        return CLP_FAIL(CLPOOL_OUT_OF_MEMORY, "this thread has under %d KiB of stack left",
                        LEAST_STACK >> 10);
    clp_checker checker = {runtime, layer, with_defaults(layer, options), report};
    clp_rig rig;
    clpool_status status = clp_open_rig(&checker, 0, &rig);
    if (status == CLPOOL_OK)
        status = run_checks(&rig);
    clp_close_rig(&rig);
    if (status != CLPOOL_OK && !clp_has_failed(&checker, CLPOOL_CHECK_SHAPES))
        return status;
    conclude(&checker);
    return CLPOOL_OK;
}

clpool_status clpool_check_layer(clpool_runtime *runtime, const clpool_layer *layer,
                                 const clpool_check_options *options, clpool_check_report *report) {
    return clp_blame("check_layer", check_layer(runtime, layer, options, report));
}
