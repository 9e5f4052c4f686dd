/* Usage: write_programs FOLDER float32|float16 [all|forced]
 * Writes the programs that a GPU would be given, as LAYER.OPERATION.KERNEL.N.cl, with the build
 * options in a file ending .options. Nothing is compiled or run.
 *
 * Each listed variant of each operation gets the first layer for which the library chooses it, or
 * else the first that it takes, and it is an error if there is none. It also gets those that are
 * meant for it. Lp pooling and the gradients from values are left to `all`, which also adds every
 * layer in both layouts. `forced` writes every variant, those for CPUs too, on every layer that it
 * takes. */
#include "empty_programs.h"
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *folder, *operation = "", *layer_name = "";
static char chosen[64];
static clpool_runtime *writer, *silent;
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

static void write_program(const char *kernel, const char *source, const char *options) {
    static int written;
    write_file(written, kernel, "cl", source);
    write_file(written++, kernel, "options", options);
}

static void note_variant(const clpool_profile *profile, void *user_data) {
    (void)user_data;
    snprintf(chosen, sizeof chosen, "%s", profile->variant);
}

/* A runtime builds a program only once, so trying has a runtime of its own. */
static bool plan(clpool_runtime *runtime, const layer_case *row, const char *variant) {
    layer_name = row->name;
    on_kernel = runtime == writer ? write_program : NULL;
    layer_case typed = *row;
    typed.dtype = dtype;
    clpool_launch launch = {.compile_only = true, .variant = variant};
    clpool_status status = compile_case(runtime, &typed, operation, &launch);
    need(status == CLPOOL_OK || status == CLPOOL_UNSUPPORTED, clpool_last_error());
    launch.accumulate = true; /* some gradients have other programs for that */
    bool adds = on_kernel && status == CLPOOL_OK && strstr(operation, "backward");
    clpool_status adding = adds ? compile_case(runtime, &typed, operation, &launch) : CLPOOL_OK;
    need(adding == CLPOOL_OK || adding == CLPOOL_UNSUPPORTED, clpool_last_error());
    return status == CLPOOL_OK;
}

static bool find_layer(const char *variant, bool forced, layer_case *row) {
    for (size_t i = 0; find_case(FOR_GPU, operation, variant, i, row); i++)
        if (!is_meant_for(row, operation, variant) && plan(silent, row, forced ? variant : NULL) &&
            (forced || !strcmp(chosen, variant)))
            return true;
    return false;
}

static void write_variant(const char *variant) {
    layer_case row;
    for (size_t i = 0; find_case(FOR_GPU, operation, variant, i, &row); i++)
        need(!is_meant_for(&row, operation, variant) || plan(writer, &row, variant),
             clpool_last_error());
    need(find_layer(variant, false, &row) || find_layer(variant, true, &row), variant);
    need(plan(writer, &row, variant), clpool_last_error());
}

static void write_every_layer(void) {
    layer_case row;
    for (size_t i = 0; find_case(FOR_GPU, operation, NULL, i / 2, &row); i++) {
        row.layout = i % 2 ? CLPOOL_CHANNELS_LAST : CLPOOL_CHANNELS_FIRST;
        plan(writer, &row, NULL);
    }
}

static void write_forced(const char *variant) {
    layer_case row;
    for (size_t i = 0; find_case(FOR_GPU, operation, variant, i, &row); i++)
        plan(writer, &row, variant);
}

static void write_calls_on_indices(void) {
    static const char *const names[] = {"check_indices", "convert_indices"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        operation = names[i];
        layer_case row;
        need(find_case(FOR_GPU, operation, NULL, 0, &row) && plan(writer, &row, NULL),
             clpool_last_error());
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
