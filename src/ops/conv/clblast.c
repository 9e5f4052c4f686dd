/* The CLBlast route: im2col, multiply and col2im, a group and a box of pixels at a time.
 *
 * With w the group's packed weights, and a column for each pixel:
 *   forward          sums = w * windows of x, then col2im with a window of one cell
 *   input gradient   sums = w * gy, with a row for each tap too, then col2im by the window
 *   weight gradient  w += gy * (windows of x) transposed
 * Boxes of the output do not overlap, so every result is rounded to its type once. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "kernel_sources.h"
#include "ops/conv/plan.h"
#include "runtime/gemm.h"

enum {
    PACK,
    IM2COL,
    COL2IM
};

/* The matrices for one box of the output. */
typedef struct product {
    clp_conv_box pixels;
    clp_matrix weights, in, out;
} product;

static int64_t volume(const clp_conv_box *box) {
    return box->images * box->layers * box->rows * box->columns;
}

static int64_t size_of(const clp_matrix *m) {
    return m->rows * m->columns;
}

/* Narrows outputs to the input cells that they gather from. There may be none. */
static void find_sources(const clp_conv_axis *axis, clp_word *first, clp_word *count) {
    int64_t low = *first - axis->pad, high = low + *count - 1 + (axis->size - 1) * axis->dilation;
    *first = clp_max(clp_ceil_div(low, axis->spacing), 0);
    *count = clp_max(clp_min(clp_floor_div(high, axis->spacing) + 1, axis->input) - *first, 0);
}

/* The workspace has CLBlast's own scratch, the packed weights, and then these two matrices. */
static product lay_out(const clp_problem *problem, clp_conv_box pixels, int64_t group) {
    const clp_conv_arguments *a = &problem->arguments;
    bool has_tap_rows = problem->direction == CLP_CONV_INPUT;
    int64_t in_rows = a->in_channels * (has_tap_rows ? 1 : clp_conv_taps(a));
    int64_t out_rows = a->out_channels * (has_tap_rows ? clp_conv_taps(a) : 1);
    product p = {pixels,
                 {a->packing.start + group * out_rows * in_rows, out_rows, in_rows, false},
                 {a->columns.start, in_rows, volume(&pixels), a->channels_inner},
                 {0, out_rows, volume(&pixels), a->channels_inner}};
    p.out.offset = p.in.offset + size_of(&p.in);
    return p;
}

static clp_gemm gemm_of(const clp_problem *problem, const product *p, bool is_first) {
    if (problem->arguments.writes_weights)
        return (clp_gemm){problem->sum_type, p->out, clp_transposed(p->in), p->weights, !is_first};
    return (clp_gemm){problem->sum_type, p->weights, p->in, p->out, false};
}

static void aim(clp_conv_arguments *a, const product *p, const clp_matrix *m, int64_t group) {
    a->columns = (clp_conv_columns){m->offset, m->rows, m->column_major, group, p->pixels, {0}};
}

static void drop_window(clp_conv_arguments *a, bool over_input) {
    clp_conv_axis *axes[] = {&a->d, &a->h, &a->w};
    for (size_t i = 0; i < CLP_COUNT(axes); i++)
        *axes[i] = clp_conv_identity(over_input ? axes[i]->input : axes[i]->output);
}

static clpool_status im2col_input(clp_running *run, const product *p, int64_t group) {
    clp_conv_arguments a = run->problem->arguments;
    if (run->problem->direction == CLP_CONV_INPUT)
        drop_window(&a, true);
    aim(&a, p, &p->in, group);
    return clp_launch_kernel(run, IM2COL, &a, size_of(&p->in));
}

static clpool_status im2col_output(clp_running *run, const product *p, int64_t group) {
    clp_conv_arguments a = run->problem->arguments;
    a.in = a.out;
    a.in_channels = a.out_channels;
    drop_window(&a, false);
    aim(&a, p, &p->out, group);
    cl_mem in = run->buffers[CLP_CONV_IN];
    run->buffers[CLP_CONV_IN] = run->buffers[CLP_CONV_OUT];
    clpool_status status = clp_launch_kernel(run, IM2COL, &a, size_of(&p->out));
    run->buffers[CLP_CONV_IN] = in;
    return status;
}

static clpool_status col2im(clp_running *run, const product *p, clp_conv_box target,
                            int64_t group) {
    clp_conv_arguments a = run->problem->arguments;
    if (run->problem->direction == CLP_CONV_FORWARD)
        drop_window(&a, false);
    aim(&a, p, &p->out, group);
    a.columns.target = target;
    return clp_launch_kernel(run, COL2IM, &a, volume(&target) * a.out_channels);
}

static clpool_status run_box(clp_running *run, clp_conv_box target, int64_t group) {
    const clp_problem *problem = run->problem;
    const clp_conv_arguments *a = &problem->arguments;
    clp_conv_box pixels = target;
    if (problem->direction == CLP_CONV_INPUT) {
        find_sources(&a->d, &pixels.d, &pixels.layers);
        find_sources(&a->h, &pixels.h, &pixels.rows);
        find_sources(&a->w, &pixels.w, &pixels.columns);
    }
    product p = lay_out(problem, pixels, group);
    if (volume(&pixels) > 0) {
        CLP_TRY(im2col_input(run, &p, group));
        if (a->writes_weights)
            CLP_TRY(im2col_output(run, &p, group));
        clp_gemm gemm =
            gemm_of(problem, &p, target.n == 0 && target.d == 0 && target.h == 0 && target.w == 0);
        CLP_TRY(clp_run_gemm(run->sequence, &gemm, &run->record));
    }
    return a->writes_weights ? CLPOOL_OK : col2im(run, &p, target, group);
}

static clpool_status run_group(clp_running *run, int64_t group) {
    const clp_conv_arguments *a = &run->problem->arguments;
    const clp_conv_box *most = &a->columns.target;
    for (int64_t n = 0; n < a->batch; n += most->images)
        for (int64_t d = 0; d < a->d.output; d += most->layers)
            for (int64_t h = 0; h < a->h.output; h += most->rows)
                for (int64_t w = 0; w < a->w.output; w += most->columns) {
                    clp_conv_box box = {n,
                                        d,
                                        h,
                                        w,
                                        clp_min(most->images, a->batch - n),
                                        clp_min(most->layers, a->d.output - d),
                                        clp_min(most->rows, a->h.output - h),
                                        clp_min(most->columns, a->w.output - w)};
                    CLP_TRY(run_box(run, box, group));
                }
    return CLPOOL_OK;
}

static clpool_status enqueue(clp_running *run) {
    const clp_conv_arguments *a = &run->problem->arguments;
    if (!a->writes_weights)
        CLP_TRY(clp_launch_kernel(run, PACK, a, 0));
    for (int64_t group = 0; group < a->groups; group++)
        CLP_TRY(run_group(run, group));
    if (a->writes_weights)
        CLP_TRY(clp_launch_kernel(run, PACK, a, 0));
    return CLPOOL_OK;
}

/* Lays out the workspace for boxes up to `most`. */
static const char *try_box(clp_plan *plan, const clpool_device *device, clp_conv_box most) {
    clp_problem *problem = plan->problem;
    clp_conv_arguments *a = &problem->arguments;
    int64_t element_size = (int64_t)clpool_dtype_size(problem->sum_type);
    int64_t limit = clp_min(clp_conv_room(plan), CLP_GEMM_REACH / element_size);
    clp_conv_box pixels = most;
    if (problem->direction == CLP_CONV_INPUT) {
        pixels.layers = clp_min(clp_conv_reach(&a->d, most.layers), a->d.input);
        pixels.rows = clp_min(clp_conv_reach(&a->h, most.rows), a->h.input);
        pixels.columns = clp_min(clp_conv_reach(&a->w, most.columns), a->w.input);
    }
    if (a->packing.elements > limit || volume(&pixels) > limit ||
        volume(&most) * a->out_channels > CLP_GEMM_REACH)
        return CLP_NO_ROOM;
    product p = lay_out(problem, pixels, 0);
    int64_t matrices = size_of(&p.in) + size_of(&p.out), scratch_bytes;
    if (matrices > limit)
        return CLP_NO_ROOM;
    clpool_status asked =
        clp_gemm_scratch_bytes(plan->runtime, gemm_of(problem, &p, true), &scratch_bytes);
    if (asked == CLPOOL_UNSUPPORTED)
        return "CLBlast does not take this device or product";
    if ((plan->failure = asked) != CLPOOL_OK)
        return NULL;

    /* CLBlast has a kernel for each order of matrices, and another that needs scratch. */
    plan->path = 4 * (int64_t)clp_gemm_version + 2 * a->channels_inner + (scratch_bytes > 0);
    plan->scratch.bytes = 0;
    plan->kernel_count = 0;
    clp_conv_reserve(plan, scratch_bytes / element_size + 1);
    clp_add_conv_packing(plan, device, 1);
    a->columns = (clp_conv_columns){.start = clp_conv_reserve(plan, matrices), .target = most};
    return plan->scratch.bytes > limit * element_size ? CLP_NO_ROOM : NULL;
}

static void make_plan(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_conv_arguments *a = &plan->problem->arguments;
    clp_conv_set_packing(a, 1, a->in_channels);
    clp_conv_box most = {0, 0, 0, 0, a->batch, a->d.output, a->h.output, a->w.output};
    while ((plan->unsupported = try_box(plan, device, most))) {
        clp_word *side = most.images > 1   ? &most.images
                         : most.layers > 1 ? &most.layers
                         : most.rows > 1   ? &most.rows
                                           : &most.columns;
        if (*side == 1)
            return;
        *side = clp_ceil_div(*side, 2);
    }
    clp_add_conv_kernel(plan, device, &clp_kernel_conv_im2col, CLP_CONV_COMPACT, 1);
    if (!problem->arguments.writes_weights)
        clp_add_conv_kernel(plan, device, &clp_kernel_conv_col2im, CLP_CONV_COMPACT, 1);
    plan->enqueue = enqueue;
    plan->bytes = 0; /* no one launch moves them all */
}

const clp_variant clp_conv_clblast = {"clblast", CLP_FOR_GPU | CLP_BORROWED, NULL, NULL, make_plan};
