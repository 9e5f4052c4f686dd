/* The clpool command: finds the subcommand, runs it and reports a failure. */
#include "command.h"
#include "platform/process.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const command max_pool_command, avg_pool_command, sum_pool_command, lp_pool_command,
    adaptive_max_pool_command, adaptive_avg_pool_command, global_max_pool_command,
    global_avg_pool_command, max_unpool_command, convert_indices_command, split_command,
    concat_command, shape_command, demo_command, devices_command, selftest_command, check_command,
    cache_command, tune_command;

static const command *const commands[] = {
    &max_pool_command,
    &avg_pool_command,
    &sum_pool_command,
    &lp_pool_command,
    &adaptive_max_pool_command,
    &adaptive_avg_pool_command,
    &global_max_pool_command,
    &global_avg_pool_command,
    &max_unpool_command,
    &convert_indices_command,
    &split_command,
    &concat_command,
    &shape_command,
    &demo_command,
    &devices_command,
    &selftest_command,
    &check_command,
    &tune_command,
    &cache_command,
};

enum {
    EXIT_MISUSE = 2,
};

static void print_help(void) {
    puts("Usage: clpool COMMAND [ARGUMENTS]\n\n"
         "Pools and unpools .npy arrays, PNGs and JPEGs on an OpenCL device, with the exact\n"
         "conventions of PyTorch or of another framework.\n\n"
         "Commands:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  %-18s %s\n", commands[i]->name, commands[i]->summary);
    puts("\nFlags:\n"
         "  --help             show this text, or after a command, that command's flags\n"
         "  --version          show the version\n\n"
         "Environment:\n"
         "  CLPOOL_DEVICE      the device to use when there is no --device\n"
         "  CLPOOL_CACHE_DIR   where compiled programs are kept\n"
         "  CLPOOL_TUNING_FILE where tuning is kept, or off\n"
         "  CLPOOL_PROOF       on or off: whether programs are proved before their first use\n"
         "  CLPOOL_VERBOSE=1   print each kernel's variant, time and GB/s\n\n"
         "Examples:\n"
         "  clpool max-pool photo.jpg -o small.png --kernel 2 --indices where.npy\n"
         "  clpool max-unpool small.png -o sparse.png --kernel 2 --indices where.npy\n"
         "  clpool avg-pool x.npy -o y.npy --kernel 3 --stride 2 --pad same --like tensorflow\n"
         "  clpool shape 20x16x50x32 --kernel 3 --stride 2");
}

static bool is(const char *word, const char *expected) {
    return strcmp(word, expected) == 0;
}

/* Takes the command's name out of argv. Flags with values, such as --device, may precede it. */
static const char *take_command_name(int *argc, char **argv) {
    int position = 1;
    while (position < *argc && strncmp(argv[position], "--", 2) == 0)
        position += strchr(argv[position], '=') ? 1 : 2;
    if (position >= *argc)
        return NULL;
    const char *name = argv[position];
    memmove(argv + position, argv + position + 1, (size_t)(*argc - position) * sizeof *argv);
    --*argc;
    return name;
}

static bool find_command(const char *name, const command **found) {
    if (!name)
        return FAIL_USAGE("no command was given");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (is(name, commands[i]->name)) {
            *found = commands[i];
            return true;
        }
    return FAIL_USAGE("unknown command '%s'", name);
}

static bool run(int argc, char **argv, const command **chosen) {
    const char *first = argc > 1 ? argv[1] : "--help";
    bool wants_help = is(first, "--help") || is(first, "-h") || is(first, "help");
    if (is(first, "--version")) {
        printf("clpool %s\n", clpool_version());
        return true;
    }
    if (wants_help && argc <= 2) {
        print_help();
        return true;
    }
    arguments args;
    if (!find_command(wants_help ? argv[2] : take_command_name(&argc, argv), chosen) ||
        (!wants_help && !parse_arguments(*chosen, argc, argv, &args)))
        return false;
    if (!wants_help && !flag_text(&args, "help"))
        return (*chosen)->run(&args);
    print_command_help(*chosen);
    return true;
}

int main(int argc, char **argv) {
    const command *chosen = NULL;
    clp_prepare_console();
    bool ok = run(argc, argv, &chosen);
    if ((fflush(stdout) != 0 || ferror(stdout)) && ok)
        ok = FAIL("standard output: %s", strerror(errno));
    if (ok)
        return EXIT_SUCCESS;
    fprintf(stderr, "clpool: %s\n", failure_text());
    if (!failure_is_misuse())
        return EXIT_FAILURE;
    fprintf(stderr, "Try 'clpool %s%s--help'.\n", chosen ? chosen->name : "", chosen ? " " : "");
    return EXIT_MISUSE;
}
