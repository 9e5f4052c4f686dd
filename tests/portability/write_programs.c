/* Usage: write_programs FOLDER float32|float16 [all|forced]
 * Writes the programs that a GPU would be given, as LAYER.OPERATION.KERNEL.N.cl, with the build
 * options in a file ending .options. Nothing is compiled or run.
 *
 * Each listed variant of each operation gets the first layer for which the library chooses it, or
 * else the first that it takes, and it is an error if there is none. Lp pooling and the gradients
 * from values are left to `all`, which also adds every layer in both layouts. `forced` writes every
 * variant, those for CPUs too, on every layer that it takes. */
#include "driver.h"
#include "layers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *folder, *source, *build_options, *operation = "", *layer_name = "";
static char chosen[64];
static clpool_runtime *writer, *silent;
static bool writing;
static clpool_dtype dtype;

static void need(bool done, const char *reason) {
    if (done)
        return;
    fprintf(stderr, "%s, %s: %s\n", layer_name, operation, reason);
    exit(EXIT_FAILURE);
}

static void write_file(int number, const char *kernel, const char *extension, const char *text) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%s.%s.%d.%s", folder, layer_name, operation, kernel, number,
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
    static int written;
    if (writing) {
        write_file(written, kernel_name, "cl", source);
        write_file(written++, kernel_name, "options", build_options);
    }
    return REAL(clCreateKernel)(program, "empty", errcode_ret);
}

static void note_variant(const clpool_profile *profile, void *user_data) {
    (void)user_data;
    snprintf(chosen, sizeof chosen, "%s", profile->variant);
}

/* A runtime builds a program only once, so trying has a runtime of its own. */
static bool plan(clpool_runtime *runtime, const layer *l, const char *variant) {
    layer_name = l->name;
    writing = runtime == writer;
    clpool_status status = plan_layer(runtime, l, dtype, operation, variant);
    need(status == CLPOOL_OK || status == CLPOOL_UNSUPPORTED, clpool_last_error());
    return status == CLPOOL_OK;
}

static void write_variant(const char *variant) {
    const layer *l, *best = NULL;
    for (size_t i = 0; !best && (l = layer_at(i)); i++)
        if (plan(silent, l, NULL) && strcmp(chosen, variant) == 0)
            best = l;
    for (size_t i = 0; !best && (l = layer_at(i)); i++)
        if (plan(silent, l, variant))
            best = l;
    layer_name = variant;
    need(best != NULL, "no layer in layers.c suits this variant");
    need(plan(writer, best, variant), clpool_last_error());
}

static void write_every_layer(void) {
    for (size_t i = 0; layer_at(i / 2); i++) {
        layer l = *layer_at(i / 2);
        l.layout = i % 2 ? CLPOOL_CHANNELS_LAST : CLPOOL_CHANNELS_FIRST;
        plan(writer, &l, NULL);
    }
}

static void write_forced(const char *variant) {
    for (size_t i = 0; layer_at(i); i++)
        plan(writer, layer_at(i), variant);
}

static void write_calls_on_indices(void) {
    static const char *const names[] = {"check_indices", "convert_indices"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        operation = names[i];
        need(plan(writer, layer_at(0), NULL), clpool_last_error());
    }
}

int main(int argc, char **argv) {
    need(argc >= 3, "usage: write_programs FOLDER float32|float16 [all|forced]");
    folder = argv[1];
    dtype = strcmp(argv[2], "float16") == 0 ? CLPOOL_FLOAT16 : CLPOOL_FLOAT32;
    bool all = argc > 3 && strcmp(argv[3], "all") == 0, forced = argc > 3 && !all;
    clpool_options options = {
        .device = "gpu", .no_disk_cache = true, .never_prove = true, .on_profile = note_variant};
    need(!clpool_runtime_create(&options, &writer) && !clpool_runtime_create(&options, &silent),
         clpool_last_error());
    for (size_t i = 0; (operation = clpool_operation_name(i)); i++) {
        if (!all && (strstr(operation, "lp_") || strstr(operation, "from_values")))
            continue;
        const char *variant;
        for (size_t j = 0; (variant = clpool_variant_name(operation, j)); j++)
            if (forced)
                write_forced(variant);
            else if (strncmp(variant, "cpu_", 4) != 0)
                write_variant(variant);
        if (all)
            write_every_layer();
    }
    write_calls_on_indices();
    clpool_runtime_destroy(silent);
    clpool_runtime_destroy(writer);
    return EXIT_SUCCESS;
}
