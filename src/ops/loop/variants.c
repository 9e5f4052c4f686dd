/* How the loop kernels share out their work. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/loop/problem.h"

enum {
    LANES = 16,
    WORKERS_PER_CORE = 4,
    CHUNK_VECTORS = 64, /* that a lane adds up before its total */
    LEAST_RUN = 32,
    AHEAD = 1024, /* elements */
    LONGEST_RUN = 64,
    SHORT_LINE = 2 * LANES, /* has too few terms to repay joining the lanes */
    LEAST_PART = 1 << 13,   /* elements */
    CPU_GROUP = 16,
    GPU_GROUP = 256,
    GPU_EACH = 4,
    ITEMS_PER_UNIT = 2048,
    LEAST_GPU_TERMS = 16, /* of a part */
    NEIGHBOURS = 8,       /* work-items that fill a sector of memory */
    MOST_FAN = 256,
    PARTIAL_BYTES = 40
};

static bool is_map(const clp_loop_arguments *a) {
    return a->function < FIRST_REDUCTION;
}

static clp_kernel *add_kernel(clp_plan *plan, const clpool_device *device,
                              const clp_kernel_source *source, int64_t work_items, bool wide) {
    bool vectors = source != &clp_kernel_loop_elements, on_cpu = clp_suits_cpu_kernels(device);
    clp_kernel *kernel = clp_add_kernel(plan, source);
    kernel->work_items = work_items;
    kernel->group_size = vectors ? 1 : clp_fit_group(device, on_cpu ? CPU_GROUP : GPU_GROUP);
    kernel->before_epilogue = true;
    clp_define(plan, "DTYPE", plan->problem->dtype);
    clp_define(plan, "LANES", vectors ? LANES : 1);
    clp_define(plan, "RAGGED", vectors);
    clp_define(plan, "ON_CPU", on_cpu);
    clp_define(plan, "WIDE_VALUES", 0);
    clp_define(plan, "WIDE_OFFSETS", wide || !plan->problem->small_offsets);
    return kernel;
}

static clp_kernel *add_general(clp_plan *plan, const clpool_device *device, int64_t work_items) {
    clp_kernel *kernel = add_kernel(plan, device, &clp_kernel_loop_elements, work_items, true);
    clp_define(plan, "EACH", 1);
    return kernel;
}

/* `axis` is the one that lanes run along, or negative if there are none. */
static void define_function(clp_plan *plan, int axis) {
    const clp_loop_arguments *a = &plan->problem->arguments;
    int64_t spacings = 0, large = 0;
    for (int s = 0; s < SLOTS && axis >= 0; s++) {
        int64_t stride = a->views[s].strides[axis];
        spacings |= (stride == 0 || stride == 1 ? stride : LANES_APART) << 2 * s;
        bool moves = s < SLOTS - a->outputs && clp_slot_type(a, s) < A_NUMBER;
        for (int each = 0; each < AXES; each++)
            moves &= a->shape[each] == 1 || a->views[s].strides[each] != 0;
        large |= (int64_t)moves << s;
    }
    clp_define(plan, "FUNCTION", a->function);
    clp_define(plan, "TYPES", a->types);
    clp_define(plan, "OUTPUTS", a->outputs);
    clp_define(plan, "SPACINGS", spacings);
    clp_define(plan, "LARGE_INPUTS", large);
    clp_define(plan, "ACTIVATION", a->activation);
}

/* Has copies of the last kernel join the parts, of which there are several. */
static void add_joins(clp_plan *plan, bool replaces_last) {
    clp_loop_arguments *a = &plan->problem->arguments;
    clp_kernel model = plan->kernels[plan->kernel_count - 1];
    plan->kernel_count -= replaces_last;
    a->partials = plan->scratch.bytes / (int64_t)sizeof(int64_t);
    plan->scratch.bytes += a->results * a->parts * PARTIAL_BYTES;
    for (a->fan = 1; a->parts > CHUNK_VECTORS && a->fan * a->fan < a->parts;)
        a->fan *= 2;
    model.aside = "joining parts";
    model.terms = 0;
    model.first = JOINING;
    model.work_items = a->results * clp_ceil_div(a->parts, a->fan);
    if (a->fan > 1)
        *clp_add_kernel(plan, NULL) = model;
    model.first = FINISHING;
    model.work_items = a->results;
    *clp_add_kernel(plan, NULL) = model;
}

static void plan_general(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    const clp_loop_arguments *a = &problem->arguments;
    add_general(plan, device, a->results)->terms = is_map(a) ? 0 : a->terms;
}

static int64_t count_gpu_parts(const clp_problem *problem, const clpool_device *device) {
    const clp_loop_arguments *a = &problem->arguments;
    int64_t wanted =
        clp_max(clp_ceil_div((int64_t)device->compute_units * ITEMS_PER_UNIT, a->results),
                problem->inner_is_reduced ? NEIGHBOURS : 1);
    int64_t most = clp_min(clp_min(a->terms / LEAST_GPU_TERMS, (int64_t)MOST_FAN * MOST_FAN),
                           JOINING / 16 / a->results);
    return a->function == SCATTER ? 1 : clp_max(clp_min(wanted, most), 1);
}

static void plan_elements(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_loop_arguments *a = &plan->problem->arguments;
    int64_t each = is_map(a) ? GPU_EACH : 1;
    a->parts = is_map(a) ? 1 : (int)count_gpu_parts(problem, device);
    a->parts_inner = (char)problem->inner_is_reduced;
    clp_kernel *kernel = add_kernel(plan, device, &clp_kernel_loop_elements, 0, false);
    kernel->work_items =
        clp_ceil_div(a->results * a->parts, each * kernel->group_size) * kernel->group_size;
    kernel->terms = is_map(a) ? 0 : a->terms / a->parts;
    define_function(plan, -1);
    clp_define(plan, "EACH", each);
    clp_define(plan, "KEPT", a->kept);
    clp_define(plan, "REDUCED", a->reduced);
    if (a->parts > 1)
        add_joins(plan, false);
}

static void plan_map(clp_plan *plan, const clpool_device *device) {
    clp_loop_arguments *a = &plan->problem->arguments;
    /* A line that is streamed in part is several times slower than one that is stored. */
    bool whole_lines = a->kept == 1 || a->shape[0] % LANES == 0;
    a->streams =
        whole_lines && clp_knob_or(&plan->problem->knobs, CLP_KNOB_STREAMING,
                                   device->cache_bytes && plan->bytes > device->cache_bytes / 2);
    int64_t workers = clp_min((int64_t)device->compute_units * WORKERS_PER_CORE,
                              clp_ceil_div(a->results, LEAST_PART));
    add_kernel(plan, device, &clp_kernel_loop_map, workers, true);
    define_function(plan, 0);
}

static void plan_reduction(clp_plan *plan, const clpool_device *device) {
    clp_loop_arguments *a = &plan->problem->arguments;
    int64_t length = a->shape[INNER_REDUCED], height = a->shape[INNER_REDUCED - 1],
            width = a->shape[0];
    bool along_kept = plan->problem->inner_is_reduced ? a->terms < SHORT_LINE && width >= LANES
                                                      : width >= LANES / 4 || length < LANES;
    a->run = (int)clp_evenly(clp_ceil_div(width, LANES), LONGEST_RUN);
    int64_t most = !along_kept ? CHUNK_VECTORS * LANES : CHUNK_VECTORS;
    a->chunk_terms = (int)clp_min(most, clp_round_up(length, along_kept ? 1 : LANES));
    a->chunk_rows = (int)clp_min(most / a->chunk_terms, height);
    int64_t chunks = a->terms / (length * height) * clp_ceil_div(length, a->chunk_terms) *
                     clp_ceil_div(height, a->chunk_rows);
    int64_t blocks =
        a->results / width * (along_kept ? clp_ceil_div(width, (int64_t)a->run * LANES) : width);
    int64_t workers = clp_min((int64_t)device->compute_units * WORKERS_PER_CORE,
                              clp_ceil_div(a->results * a->terms, LEAST_PART));
    /* Each part costs a scalar join for each result, so long rows are cut into runs instead. */
    bool is_wide = along_kept && a->results >= (int64_t)device->compute_units * LEAST_RUN * LANES;
    workers = is_wide ? clp_min(workers, a->results / LEAST_RUN / LANES) : workers;
    a->parts = is_wide ? 1
                       : (int)clp_max(clp_min(clp_min(workers / blocks, chunks),
                                              a->terms / (2 * (int64_t)CHUNK_VECTORS)),
                                      1);
    if (along_kept && blocks * a->parts < workers) {
        a->run = (int)clp_ceil_div(a->run, clp_ceil_div(workers, blocks * a->parts));
        blocks = a->results / width * clp_ceil_div(width, (int64_t)a->run * LANES);
    }
    a->rows_ahead = width > AHEAD * 4 ? 0 : (int)clp_max(AHEAD / width, 4);
    add_kernel(plan, device, &clp_kernel_loop_reduce, clp_min(workers, blocks * a->parts), true);
    define_function(plan, along_kept ? 0 : INNER_REDUCED);
    clp_define(plan, "ALONG_KEPT", along_kept);
    plan->private_bytes = (int64_t)2 * LONGEST_RUN * LANES * PARTIAL_BYTES;
    if (a->parts > 1) {
        add_general(plan, device, 0);
        add_joins(plan, true);
    }
}

static const char *vectors_unsupported(const clp_problem *problem) {
    const clp_loop_arguments *a = &problem->arguments;
    if (!is_map(a) && (a->kept > AXES - 2 || a->reduced > AXES - 1))
        return "there are many axes";
    bool far = (a->index_stride && !problem->small_offsets) ||
               ((a->function == OF_ARGMAX || a->function == OF_ARGMIN) && a->terms > INT32_MAX) ||
               (clp_slot_type(a, 3) == A_POSITION && a->results > INT32_MAX);
    for (int s = 0; s < SLOTS; s++)
        far |= clp_max(clp_abs(a->views[s].strides[0]),
                       clp_abs(a->views[s].strides[INNER_REDUCED])) > INT32_MAX / LANES;
    return far ? "lanes lie over 2^31 elements apart" : NULL;
}

static void plan_vectors(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    if (problem->arguments.function == SCATTER)
        plan_elements(problem, device, plan);
    else
        (is_map(&problem->arguments) ? plan_map : plan_reduction)(plan, device);
}

const clp_variant *const clp_loop_variants[] = {
    &(const clp_variant){"cpu_vectors", CLP_FOR_CPU, vectors_unsupported, NULL, plan_vectors},
    &(const clp_variant){"gpu_elements", CLP_FOR_GPU, NULL, NULL, plan_elements},
    &(const clp_variant){"general", CLP_FOR_ANY, NULL, NULL, plan_general},
    NULL,
};
