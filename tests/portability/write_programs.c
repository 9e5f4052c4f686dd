/* Usage: write_programs FOLDER. For a layer of each kind, writes the programs that a GPU would be
 * given: LAYER.PASS.LAYOUT.TYPE.KERNEL.cl, and the build options beside it in a file ending
 * .options. Nothing is compiled or run. */
#include <clpool/clpool.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define REAL(function) (__extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function))

typedef enum kind {
    MAX,
    PLANE_MAX, /* with PyTorch's indices */
    AVERAGE,
    UNPOOL,
    PLANE_UNPOOL,
    CONCAT,
    TURNED_CONCAT,
    CONV,
    DEPTHWISE
} kind;

/* A stride of 0 makes `size` the size of adaptive pooling's output. */
typedef struct layer {
    const char *name;
    kind kind;
    int64_t shape[4], size, stride, pad;
} layer;

// clang-format off
static const layer layers[] = {
    {"max2",        MAX,           {8, 64, 360, 480},   2,  2, 0},
    {"max3s2",      MAX,           {128, 64, 112, 112}, 3,  2, 1},
    {"max3-odd",    PLANE_MAX,     {64, 17, 55, 55},    3,  2, 0},
    {"max5",        MAX,           {256, 512, 20, 20},  5,  1, 2},
    {"max13",       MAX,           {256, 512, 20, 20},  13, 1, 6},
    {"max31",       MAX,           {32, 16, 352, 352},  31, 1, 15},
    {"max-plane",   MAX,           {1, 3, 4000, 6000},  1,  0, 0},
    {"avg3",        AVERAGE,       {256, 288, 35, 35},  3,  1, 1},
    {"avg31",       AVERAGE,       {32, 16, 352, 352},  31, 1, 15},
    {"avg-global",  AVERAGE,       {1024, 2048, 7, 7},  1,  0, 0},
    {"avg-bins",    AVERAGE,       {16, 2048, 60, 60},  6,  0, 0},
    {"unpool",      UNPOOL,        {8, 64, 360, 480},   2,  2, 0},
    {"unpool-wide", PLANE_UNPOOL,  {8, 64, 360, 480},   2,  2, 0},
    {"concat",      CONCAT,        {16, 128, 256, 256}, 0,  0, 0},
    {"concat-rgb",  CONCAT,        {512, 3, 256, 256},  0,  0, 0},
    {"turned",      TURNED_CONCAT, {16, 128, 256, 256}, 0,  0, 0},
    {"conv3",       CONV,          {64, 64, 56, 56},    3,  1, 1},
    {"conv7s2",     CONV,          {64, 3, 224, 224},   7,  2, 3},
    {"depthwise",   DEPTHWISE,     {64, 144, 56, 56},   3,  1, 1},
};
// clang-format on

static const clpool_launch plan_only = {.compile_only = true};
static clpool_runtime *runtime;
static const char *folder, *source, *build_options, *layer_name, *pass;
static char arrangement[32];

static void need(bool done, const char *reason) {
    if (done)
        return;
    fprintf(stderr, "%s %s %s: %s\n", layer_name, pass, arrangement, reason);
    exit(EXIT_FAILURE);
}

static void ok(clpool_status status) {
    need(status == CLPOOL_OK, clpool_last_error());
}

static void write_file(const char *kernel, const char *extension, const char *text) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%s.%s.%s.%s", folder, layer_name, pass, arrangement, kernel,
             extension);
    FILE *file = fopen(path, "w");
    need(file != NULL, path);
    fputs(text, file);
    need(fclose(file) == 0, path);
}

/* The driver builds one empty program, which stands for them all. */
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret) {
    static cl_program empty;
    const char *text = "kernel void empty(void) {}";
    (void)count, (void)lengths;
    if (!empty) {
        empty = REAL(clCreateProgramWithSource)(context, 1, &text, NULL, NULL);
        REAL(clBuildProgram)(empty, 0, NULL, "", NULL, NULL);
    }
    source = strings[0];
    *errcode_ret = clRetainProgram(empty);
    return empty;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void(CL_CALLBACK *pfn_notify)(cl_program, void *),
                      void *user_data) {
    (void)program, (void)num_devices, (void)device_list, (void)pfn_notify, (void)user_data;
    build_options = options;
    return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret) {
    write_file(kernel_name, "cl", source);
    write_file(kernel_name, "options", build_options);
    return REAL(clCreateKernel)(program, "empty", errcode_ret);
}

static clpool_window window_of(const layer *l) {
    if (!l->stride)
        return (clpool_window){
            .rank = 2, .placement = CLPOOL_ADAPTIVE, .adaptive_output = {l->size, l->size}};
    return (clpool_window){.rank = 2,
                           .size = {l->size, l->size},
                           .stride = {l->stride, l->stride},
                           .pad_low = {l->pad, l->pad},
                           .pad_high = {l->pad, l->pad}};
}

static void plan_pooling(const layer *l, const clpool_tensor *x, bool forward) {
    clpool_window window = window_of(l);
    clpool_tensor y, indices;
    if (l->kind == MAX || l->kind == UNPOOL)
        window.index_format = CLPOOL_INDEX_WINDOW;
    ok(clpool_describe_pooled(&window, x, &y));
    ok(clpool_describe_indices(&window, x, &indices));
    if (l->kind == AVERAGE)
        ok(forward ? clpool_avg_pool(runtime, &window, x, &y, &plan_only)
                   : clpool_avg_pool_backward(runtime, &window, &y, x, &plan_only));
    else if (l->kind == MAX || l->kind == PLANE_MAX)
        ok(forward ? clpool_max_pool(runtime, &window, x, &y, &indices, &plan_only)
                   : clpool_max_pool_backward(runtime, &window, &y, &indices, x, &plan_only));
    else
        ok(forward ? clpool_max_unpool(runtime, &window, &y, &indices, x, &plan_only)
                   : clpool_max_unpool_backward(runtime, &window, x, &indices, &y, &plan_only));
}

static void plan_concat(const layer *l, const clpool_tensor *y, clpool_layout layout,
                        bool forward) {
    clpool_partition partition = {.axis = 1, .count = 2};
    clpool_layout other =
        layout == CLPOOL_CHANNELS_LAST ? CLPOOL_CHANNELS_FIRST : CLPOOL_CHANNELS_LAST;
    clpool_tensor parts[2];
    for (int i = 0; i < 2; i++)
        parts[i] = clpool_tensor_dense(
            NULL, y->dtype, l->kind == CONCAT ? layout : other, 4,
            (int64_t[]){l->shape[0], (l->shape[1] + i) / 2, l->shape[2], l->shape[3]});
    ok(forward ? clpool_concat(runtime, &partition, parts, y, &plan_only)
               : clpool_split(runtime, &partition, y, parts, &plan_only));
}

static void plan_conv(const layer *l, const clpool_tensor *x, bool forward) {
    clpool_window window = window_of(l);
    int64_t groups = l->kind == DEPTHWISE ? l->shape[1] : 1;
    int64_t shape[] = {groups > 1 ? groups : 64, l->shape[1] / groups, l->size, l->size};
    clpool_tensor w = clpool_tensor_like(x, x->dtype, shape), y;
    ok(clpool_describe_convolved(&window, groups, x, &w, &y));
    if (forward) {
        ok(clpool_conv(runtime, &window, groups, x, &w, NULL, &y, &plan_only));
        return;
    }
    ok(clpool_conv_input_backward(runtime, &window, groups, &y, &w, NULL, x, &plan_only));
    pass = "weights";
    ok(clpool_conv_weights_backward(runtime, &window, groups, x, &y, &w, &plan_only));
}

static void plan(const layer *l, clpool_layout layout, clpool_dtype dtype, bool forward) {
    clpool_tensor x = clpool_tensor_dense(NULL, dtype, layout, 4, l->shape);
    layer_name = l->name;
    pass = forward ? "forward" : "backward";
    snprintf(arrangement, sizeof arrangement, "%s.%s",
             layout == CLPOOL_CHANNELS_LAST ? "nhwc" : "nchw", clpool_dtype_name(dtype));
    if (l->kind >= CONV)
        plan_conv(l, &x, forward);
    else if (l->kind >= CONCAT)
        plan_concat(l, &x, layout, forward);
    else
        plan_pooling(l, &x, forward);
}

int main(int argc, char **argv) {
    layer_name = pass = "";
    need(argc == 2, "usage: write_programs FOLDER");
    folder = argv[1];
    ok(clpool_runtime_create(&(clpool_options){.no_disk_cache = true}, &runtime));
    for (size_t i = 0; i < sizeof layers / sizeof *layers; i++)
        for (int form = 0; form < 8; form++)
            plan(&layers[i], form & 4 ? CLPOOL_CHANNELS_LAST : CLPOOL_CHANNELS_FIRST,
                 form & 2 ? CLPOOL_FLOAT16 : CLPOOL_FLOAT32, !(form & 1));
    clpool_runtime_destroy(runtime);
    return EXIT_SUCCESS;
}
