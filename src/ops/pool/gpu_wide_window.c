/* GPU variants that take their window at run time: wide, adaptive and global ones. */
#include "ops/pool/gpu_plan.h"
#include "ops/pool/variants.h"

enum {
    UNROLL_COUNT = 4,   /* packets that a work-item has in flight */
    MAX_TERMS = 512,    /* in its sum, beyond which that would lose the later ones */
    PART_FLOATS = 4,    /* the largest part of kernels/pool/gpu/parts.h */
    TILE_ELEMENTS = 32, /* of a backward pass */
    MAX_TILE_SIDE = 8
};

static const char *teams_unsupported(const clp_problem *problem) {
    if (clp_lane_axis_of(problem) == CLP_ALONG_W && problem->arguments.w.dilation > 1)
        return "rows are dilated";
    const char *reason = clp_axis_unsupported(problem);
    return reason ? reason : clp_gpu_order_unsupported(problem);
}

/* The widest vector at a multiple of which every row of every window starts. */
static int64_t start_alignment(const clp_problem *problem) {
    const clp_pool_axis *w = &problem->arguments.w;
    const clp_steps *s = &problem->arguments.views[SLOT_IN].steps;
    int64_t bits = s->offset | s->n | s->c | s->d | s->h | w->pad | clp_gpu_widest_vector(problem);
    bits |= w->output == 1 ? 0 : w->stride ? w->stride : 1;
    return bits & -bits;
}

typedef struct packets {
    int64_t vector, per_row;
    bool masked;
} packets;

/* Along rows, vectors may be wider than windows are aligned for, if most of each is still used. */
static packets choose_packets(const clp_problem *problem, clp_lane_axis along) {
    const clp_pool_axis *w = &problem->arguments.w;
    if (along == CLP_ALONG_C)
        return (packets){clp_gpu_vector(problem, along, true, 0), w->size, false};
    int64_t starts = start_alignment(problem), whole = clp_gcd(starts, clp_gcd(w->size, w->input));
    int64_t vector = clp_gpu_widest_vector(problem);
    while (vector > whole && 2 * vector > w->size)
        vector /= 2;
    return (packets){vector, clp_ceil_div(w->size + clp_max(vector - starts, 0), vector),
                     vector > whole};
}

/* Along rows a team is large enough for its loads to coalesce. Along channels they do anyway. */
static int64_t least_team(clp_lane_axis along, int64_t pieces) {
    if (along == CLP_ALONG_C)
        return 1;
    int64_t loads = pieces > 8 * UNROLL_COUNT ? 2 * UNROLL_COUNT : UNROLL_COUNT;
    return clp_min(clp_power_of_two_from(clp_ceil_div(pieces, loads)), 32);
}

static void plan_teams(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_lane_axis along = clp_lane_axis_of(problem);
    packets read = choose_packets(problem, along);
    int64_t channels = along == CLP_ALONG_C ? read.vector : 1;
    int64_t group = clp_gpu_group(problem, device, CLP_GPU_GROUP);
    while (group * channels * (clp_value_bytes(problem) + 8) > clp_gpu_local_bytes(device))
        group /= 2;
    clp_start_gpu_plan(
        plan, problem, device,
        (clp_gpu_shape){&clp_kernel_gpu_reduce_teams, along, group, read.vector, channels});
    clp_define_tiling(plan, problem);
    clp_define(plan, "ONE_ROW", clp_is_unit_axis(&problem->arguments.h));
    clp_define(plan, "MASKED", read.masked);
    clp_define(plan, "UNROLL_COUNT", UNROLL_COUNT);

    clp_pool_arguments *a = &plan->problem->arguments;
    clp_grid grid = {a->channels / channels, a->d.output, a->h.output, a->w.output};
    int64_t inner = along == CLP_ALONG_C ? grid.c : 1, pieces = a->h.size * read.per_row;
    int64_t outputs = clp_pooled_elements(a) / channels;
    int64_t wanted = clp_max(clp_min(clp_gpu_fill(device) / outputs, pieces / UNROLL_COUNT),
                             clp_ceil_div(pieces * read.vector / channels, MAX_TERMS));
    int64_t team = clp_power_of_two_from(clp_max(wanted, least_team(along, pieces)));
    team = clp_min(team, clp_max(group / clp_min(clp_power_of_two_from(inner), 8), 1));
    int64_t groups = clp_set_gpu_grid(plan, problem, grid, inner, group / team);
    /* The other steps have a use for the scratch slot. A second launch must be worth its while. */
    bool may_split =
        a->views[SLOT_OUT].end && !a->views[SLOT_X].end && pieces > 16 * UNROLL_COUNT * team;
    a->share = team;
    a->bands = may_split ? clp_ceil_div(wanted, team) : 1;
    a->tile_width = clp_gpu_divisor(problem, read.per_row);
    a->tile_height = clp_gpu_divisor(problem, groups);
    if (a->bands > 1) {
        clp_use_scratch(plan, outputs * channels * a->bands * PART_FLOATS);
        clp_add_second_level(plan, plan->kernels->work_items);
        plan->kernels[1].first = plan->kernels->work_items *= a->bands;
    }
    plan->kernels->terms = a->d.size * clp_ceil_div(pieces, team * a->bands) * read.vector;
}

static const char *windows_unsupported(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    return a->d.dilation * a->h.dilation * a->w.dilation > 1 ? "windows are dilated"
                                                             : clp_axis_unsupported(problem);
}

static const char *local_windows_unsupported(const clp_problem *problem) {
    const char *reason = clp_window_local_unsupported(problem);
    return reason ? reason : windows_unsupported(problem);
}

static bool writes_a_run_of_planes(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    const clp_steps *s = &a->views[SLOT_OUT].steps;
    return clp_windows_tile(problem) && clp_is_unit_axis(&a->h) && a->w.output == 1 &&
           a->w.input >= clp_gpu_widest_vector(problem) && !a->views[SLOT_X].end && s->w == 1 &&
           (a->channels == 1 || s->c == a->w.input) &&
           (a->batch == 1 || s->n == a->channels * a->w.input);
}

static void plan_planes(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    const clp_pool_arguments *a = &problem->arguments;
    int64_t vector = clp_gpu_widest_vector(problem);
    int64_t group = clp_gpu_group(problem, device, CLP_GPU_GROUP);
    clp_start_gpu_plan(
        plan, problem, device,
        (clp_gpu_shape){&clp_kernel_gpu_backward_planes, CLP_ALONG_W, group, 1, vector});
    clp_define_tiling(plan, problem);
    clp_define(plan, "UNROLL_COUNT", UNROLL_COUNT);
    clp_set_gpu_grid(plan, problem, (clp_grid){a->channels, 1, 1, a->w.input}, 1, 1);
    int64_t cells = a->views[SLOT_OUT].steps.offset % vector + clp_full_elements(a);
    plan->kernels->work_items = clp_round_up(clp_ceil_div(cells, UNROLL_COUNT * vector), group);
}

static void plan_windows(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    if (writes_a_run_of_planes(problem)) {
        plan_planes(problem, device, plan);
        return;
    }
    const clp_pool_arguments *a = &problem->arguments;
    clp_lane_axis along = clp_lane_axis_of(problem);
    int64_t vector = clp_gpu_vector(problem, along, true, 0);
    int64_t channels = along == CLP_ALONG_C ? vector : 1;
    int64_t side = clp_min(TILE_ELEMENTS / vector, MAX_TILE_SIDE);
    bool flat = clp_is_unit_axis(&a->h);
    int64_t height = flat ? 1 : side, width = along == CLP_ALONG_W ? vector : flat ? side : 1;
    int64_t group = clp_gpu_group(problem, device, CLP_GPU_GROUP);
    clp_start_gpu_plan(
        plan, problem, device,
        (clp_gpu_shape){&clp_kernel_gpu_backward_windows, along, group, channels, vector});
    clp_define_tiling(plan, problem);
    clp_define(plan, "TILE_H", height);
    clp_define(plan, "TILE_W", width);
    clp_grid grid = {a->channels / channels, a->d.input, clp_ceil_div(a->h.input, height),
                     clp_ceil_div(a->w.input, width)};
    clp_set_gpu_grid(plan, problem, grid, along == CLP_ALONG_C ? grid.c : 1, group);
    plan->kernels->terms = clp_covering_windows(problem) * height * width * channels;
}

const clp_variant clp_gpu_reduce_wide_window = {"gpu_spans", CLP_FOR_GPU, teams_unsupported, NULL,
                                                plan_teams};
const clp_variant clp_gpu_backward_wide_window = {"gpu_spans", CLP_FOR_GPU, windows_unsupported,
                                                  NULL, plan_windows};
const clp_variant clp_gpu_local_wide_window = {"gpu_spans", CLP_FOR_GPU, local_windows_unsupported,
                                               NULL, plan_windows};
