#include "axpy.h"

#include "axpy_arguments.h"
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/overlap.h"
#include "engine/op.h"
#include "engine/tuning_key.h"

enum {
    X,
    Y,
    Z,
    TENSORS
};

struct clp_attrs {
    int none;
};

struct clp_geometry {
    int64_t length;
};

struct clp_problem {
    clpool_dtype dtype;
    axpy_arguments arguments;
    clp_knobs knobs;
};

CLP_ASSERT_FAMILY_FITS(TENSORS);

extern const clp_kernel_source clp_kernel_axpy;
int axpy_poses;

static void plan_runs_of(int64_t run, const clp_problem *problem, clp_plan *plan, int fault) {
    clp_kernel *kernel = clp_add_kernel(plan, &clp_kernel_axpy);
    kernel->work_items = clp_ceil_div(problem->arguments.length, run);
    kernel->group_size = 1;
    clp_define(plan, "DTYPE", problem->dtype);
    clp_define(plan, "LANES", 1);
    clp_define(plan, "WIDE_VALUES", 0);
    clp_define(plan, "WIDE_OFFSETS", 1);
    clp_define(plan, "ON_CPU", 0);
    clp_define(plan, "RUN", run);
    clp_define(plan, "FORGETS_A", fault == 1);
    clp_define(plan, "FORGETS_EPILOGUE", fault == 2);
}

#define VARIANT(name, kind, run, fault)                                                            \
    static void plan_##name(const clp_problem *problem, const clpool_device *device,               \
                            clp_plan *plan) {                                                      \
        (void)device;                                                                              \
        plan_runs_of(run, problem, plan, fault);                                                   \
    }                                                                                              \
    static const clp_variant name = {#name, kind, NULL, NULL, plan_##name};

VARIANT(runs, CLP_FOR_CPU, 16, 0)
VARIANT(forgets_a, CLP_FOR_GPU, 16, 1)
VARIANT(forgets_epilogue, CLP_FOR_GPU, 16, 2)
VARIANT(general, CLP_FOR_ANY, 1, 0)

static const clp_variant *const variants[] = {&runs, &forgets_a, &forgets_epilogue, &general, NULL};

static clpool_status check(const clp_call *call, const clpool_device *device,
                           const clpool_launch *launch, clp_geometry *geometry) {
    (void)device, (void)launch;
    for (size_t i = 0; i < TENSORS; i++) {
        const clpool_tensor *tensor = call->tensors[i], *x = call->tensors[X];
        CLP_TRY(clp_check_operand(clp_arg_name(call->op, i), tensor, i == Z));
        if (tensor->rank != 1 || *tensor->shape != *x->shape || tensor->dtype != x->dtype)
            return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s is unlike x", clp_arg_name(call->op, i));
    }
    geometry->length = *call->tensors[X]->shape;
    return CLPOOL_OK;
}

static clpool_status pose(const clp_call *call, const clp_geometry *geometry, clp_setup setup,
                          clp_planner *planner) {
    (void)setup;
    axpy_poses++;
    clp_problem problem = {call->tensors[X]->dtype, .arguments.length = geometry->length};
    for (size_t i = 0; i < TENSORS; i++) {
        problem.arguments.offsets[i] = call->tensors[i]->offset;
        problem.arguments.strides[i] = *call->tensors[i]->strides;
    }
    clp_step step = {
        variants, {.problem = &problem, .buffers = {X, Y, Z}}, .description = "vectors"};
    return clp_plan_step(planner, geometry->length ? &step : NULL);
}

static int64_t write_key(clp_string_builder *key, const clp_call *call,
                         const clp_geometry *geometry) {
    clp_append(key, "%s", call->op->name);
    clp_write_tensor_key(key, "x", call->tensors[X], true);
    return geometry->length;
}

static void set_length(clp_sample *sample, int64_t length) {
    for (size_t i = 0; i < TENSORS; i++)
        *sample->tensors[i].shape = length;
}

static void shrink(clp_sample *sample, const clp_geometry *geometry, clp_scale scale) {
    set_length(sample, clp_shorten(geometry->length, 48 * scale.inner, 16));
}

static void pose_known(clp_sample *sample) {
    set_length(sample, 4);
}

static const clp_scalars sample_scalars = {{0x4008000000000000, 3, 0}};

static double known(const clp_call *call, size_t number, int64_t element) {
    static const double values[TENSORS][4] = {{1, -2, 3, 0}, {1, 2, 4, -1}, {4, -4, 13, -1}};
    (void)call;
    return values[number][element];
}

static const clp_variant *const *variants_of(const clp_op *op) {
    (void)op;
    return variants;
}

static const clp_family family = {.args = {"x", "y", "z"},
                                  .attrs_size = sizeof(clp_attrs),
                                  .layout = CLP_LAYOUT(TENSORS),
                                  .scalars = CLP_MEMBER(scalars),
                                  .epilogue = CLP_MEMBER(epilogue),
                                  .sample_scalars = &sample_scalars,
                                  .variants_of = variants_of,
                                  .check = check,
                                  .pose = pose,
                                  .write_key = write_key,
                                  .shrink = shrink,
                                  .pose_known = pose_known,
                                  .known = known};

static const clp_op op = {.name = "axpy",
                          .family = &family,
                          .inputs = CLP_ARG(X) | CLP_ARG(Y),
                          .outputs = CLP_ARG(Z),
                          .activated = CLP_ARG(Z),
                          .in_place[Z] = CLP_ARG(Y)};

clpool_status axpy(clpool_runtime *runtime, double a, const clpool_tensor *x,
                   const clpool_tensor *y, const clpool_tensor *z, clpool_epilogue epilogue,
                   const clpool_launch *launch) {
    clp_call call = {&op, &(clp_attrs){0}, {x, y, z}, .scalars = &(clp_scalars){clp_real_of(a)}};
    clpool_launch fused = launch ? *launch : (clpool_launch){0};
    fused.epilogue = &epilogue;
    return clp_execute(runtime, &call, 1, &fused);
}
