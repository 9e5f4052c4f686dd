#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: clpool-bench [OPTION]...           times the workloads\n"
    "       clpool-bench sweep [OPTION]...     times pooling over a range of windows\n"
    "       clpool-bench scaling [OPTION]...   times workloads at ten times their batch\n"
    "       clpool-bench epilogue [OPTION]...  times forward passes with activations and "
    "residuals\n"
    "       clpool-bench overhead [OPTION]...  times small calls beside a bare enqueue\n"
    "       clpool-bench checker               times the layer checker\n"
    "Verifies each result, then times it in turns with a copy kernel and the peers.\n"
    "GB/s counts input and output once, and no indices. A LIST has commas.\n\n"
    "  --device TEXT     as CLPOOL_DEVICE\n"
    "  --tuning-file F   use the winners of clpool tune (default: none)\n"
    "  --rounds N        samples behind each median (default 15; sweep and scaling 7)\n"
    "  --budget MS       a slow contender gets only the rounds that fit in this (default 500)\n"
    "  --best            the best sample counts, which a peer's slow spells do not touch\n"
    "All but overhead:\n"
    "  --pass LIST       forward, backward, and convolution's input and weights (default: all)\n"
    "  --layout LIST     nchw, nhwc (default: both)\n"
    "  --dtype LIST      float32, float16, float64, bfloat16 (default: the first two; sweep and\n"
    "                    scaling float32)\n"
    "  --indices LIST    window, plane for int64 ones, none (default: all; sweep and scaling "
    "window)\n"
    "  --packed          convolutions keep their weights packed, as for inference\n"
    "  --variant LIST    also time these variants, where they suit\n"
    "  --peers LIST      all, none, or of onednn, pytorch, torch.compile, cudnn, onnxruntime\n"
    "                    (default: all; scaling none)\n"
    "  --python PATH     a Python with PyTorch, for all peers but oneDNN\n"
    "  --csv FILE        also write the results there\n"
    "  --plots DIR       and plot them, with matplotlib under --python or else python3\n"
    "  --list            print the rows, and time nothing\n"
    "The workloads, scaling, and epilogue, whose defaults are scaling's:\n"
    "  --workloads FILE  your own rows, as TSV or CSV, in place of the built-in ones\n"
    "  --filter LIST     only rows whose name contains one of these (scaling: a few of the\n"
    "                    built-in ones)\n"
    "  --skip LIST       no rows whose name contains one of these\n"
    "A sweep:\n"
    "  --op LIST         max, avg (default: both)\n"
    "  --window LIST     sizes and ranges (default 2-31)\n"
    "  --stride LIST     numbers, or \"window\" for the window's size (default 1)\n"
    "  --shape LIST      inputs, as NxCxHxW with 1 to 3 pooled axes (default 4x64x128x128)\n";

const char *const layout_names[] = {"nchw", "nhwc", NULL};
const char *const dtype_names[] = {"float32", "float64", "float16", "bfloat16", NULL};
const char *const index_names[] = {"window", "plane", "none", NULL};
static const char *const pass_names[] = {"forward", "backward", "input", "weights", NULL};
static const char *const op_names[] = {"max", "avg", NULL};
static const char *const peer_names[] = {"all",           "none",  "onednn",      "pytorch",
                                         "torch.compile", "cudnn", "onnxruntime", NULL};

bool is_listed(const names *list, const char *name) {
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->items[i], name) == 0)
            return true;
    return false;
}

bool wants_peer(const options *chosen, const char *name) {
    return is_listed(&chosen->peers, "all") || is_listed(&chosen->peers, name);
}

int parse_count(const char *flag, const char *text, int lowest, int highest) {
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < lowest || count > highest)
        die("--%s cannot be \"%s\"; it must be %d to %d", flag, text, lowest, highest);
    return (int)count;
}

static names split_list(const char *flag, char *text) {
    names list = {0};
    char *rest;
    for (char *item = strtok_r(text, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        if (list.count == MOST_NAMES)
            die("--%s takes at most %d names", flag, MOST_NAMES);
        if (!is_listed(&list, item))
            list.items[list.count++] = item;
    }
    if (list.count == 0)
        die("--%s is empty", flag);
    return list;
}

/* Dies unless every name is in the table. */
static unsigned set_of(const char *flag, const char *const *table, names list) {
    unsigned set = 0;
    for (int i = 0; i < list.count; i++) {
        int known = 0;
        while (table[known] && strcmp(table[known], list.items[i]) != 0)
            known++;
        if (!table[known])
            die("--%s cannot be \"%s\"; see --help", flag, list.items[i]);
        set |= 1U << known;
    }
    return set;
}

// clang-format off
enum flag {
    DEVICE, TUNING, ROUNDS, BUDGET, BEST, HELP,                       /* for every command */
    PASS, LAYOUT, DTYPE, INDICES, VARIANT, PEERS, PYTHON, CSV, PLOTS, PACKED, LIST, /* all but overhead */
    WORKLOADS, FILTER, SKIP,                                          /* those that take a table */
    OP, WINDOW, STRIDE, SHAPE,                                        /* a sweep */
    FLAG_COUNT
};

#define VALUED(name, flag) [flag] = {name, required_argument, NULL, flag}
#define BARE(name, flag) [flag] = {name, no_argument, NULL, flag}
static const struct option flags[FLAG_COUNT + 1] = {
    VALUED("device", DEVICE), VALUED("tuning-file", TUNING), VALUED("rounds", ROUNDS),
    VALUED("budget", BUDGET), BARE("best", BEST), BARE("help", HELP), BARE("packed", PACKED),
    VALUED("pass", PASS), VALUED("layout", LAYOUT), VALUED("dtype", DTYPE),
    VALUED("indices", INDICES), VALUED("variant", VARIANT), VALUED("peers", PEERS),
    VALUED("python", PYTHON), VALUED("csv", CSV), VALUED("plots", PLOTS), BARE("list", LIST),
    VALUED("workloads", WORKLOADS), VALUED("filter", FILTER), VALUED("skip", SKIP),
    VALUED("op", OP), VALUED("window", WINDOW), VALUED("stride", STRIDE), VALUED("shape", SHAPE),
};
// clang-format on

static command read_command(int argc, char **argv) {
    static const char *const command_names[COMMANDS] = {"", "sweep", "scaling", "epilogue",
                                                        "overhead"};
    for (command named = SWEEP_COMMAND; argc > 1 && named < COMMANDS; named++)
        if (strcmp(argv[1], command_names[named]) == 0)
            return named;
    return TABLE_COMMAND;
}

static bool takes_flag(command chosen, int flag) {
    if (chosen == OVERHEAD_COMMAND)
        return flag < PASS;
    return flag < WORKLOADS || (flag >= OP) == (chosen == SWEEP_COMMAND);
}

/* Each flag's text, or NULL. One without a value gets its own name. */
static void read_flags(int argc, char **argv, command chosen, char **given) {
    optind += chosen != TABLE_COMMAND;
    for (int flag; (flag = getopt_long(argc, argv, "+h", flags, NULL)) != -1;) {
        if (flag == HELP || flag == 'h') {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
        if (flag >= FLAG_COUNT)
            die("see --help");
        if (flag >= OP && chosen != SWEEP_COMMAND)
            die("--%s is only for a sweep", flags[flag].name);
        if (!takes_flag(chosen, flag))
            die("this command does not take --%s; see --help", flags[flag].name);
        given[flag] = optarg ? optarg : argv[optind - 1];
    }
    if (optind < argc)
        die("unexpected argument \"%s\"; see --help", argv[optind]);
}

/* `usual` is a single name, or NULL for the empty list. */
static names list_of(char **given, enum flag flag, const char *usual) {
    return given[flag] ? split_list(flags[flag].name, given[flag])
                       : (names){{usual}, usual != NULL};
}

static unsigned choose(char **given, enum flag flag, const char *const *table, unsigned usual) {
    return given[flag] ? set_of(flags[flag].name, table, list_of(given, flag, NULL)) : usual;
}

options parse_options(int argc, char **argv) {
    command named = read_command(argc, argv);
    char *given[FLAG_COUNT] = {0};
    read_flags(argc, argv, named, given);
    bool brief = named == SWEEP_COMMAND || has_twins(named);
    unsigned usual_dtypes = 1U << CLPOOL_FLOAT32 | (brief ? 0 : 1U << CLPOOL_FLOAT16);
    unsigned usual_indices = brief ? 1U << WINDOW_INDICES : (1U << INDEX_MODES) - 1;
    int usual_rounds = brief ? 7 : 15;
    options chosen = {
        .command = named,
        .tuning = given[TUNING],
        .skip = list_of(given, SKIP, NULL),
        .workloads = given[WORKLOADS],
        .csv = given[CSV],
        .device = given[DEVICE],
        .python = given[PYTHON],
        .plots = given[PLOTS],
        .filter = list_of(given, FILTER, NULL),
        .passes = list_of(given, PASS, named == EPILOGUE_COMMAND ? "forward" : NULL),
        .variants = list_of(given, VARIANT, NULL),
        .peers =
            list_of(given, PEERS, has_twins(named) || named == OVERHEAD_COMMAND ? "none" : "all"),
        .layouts = choose(given, LAYOUT, layout_names, 3),
        .dtypes = choose(given, DTYPE, dtype_names, usual_dtypes),
        .index_modes = choose(given, INDICES, index_names, usual_indices),
        .rounds = given[ROUNDS] ? parse_count("rounds", given[ROUNDS], 1, 10000) : usual_rounds,
        .budget_ms = given[BUDGET] ? parse_count("budget", given[BUDGET], 1, 3600000) : 500,
        .list = given[LIST],
        .best = given[BEST],
        .packed = given[PACKED],

        .ops = given[OP] ? list_of(given, OP, NULL) : (names){{"max", "avg"}, 2},
        .windows = list_of(given, WINDOW, "2-31"),
        .strides = list_of(given, STRIDE, "1"),
        .shapes = list_of(given, SHAPE, "4x64x128x128"),
    };
    if (named == SCALING_COMMAND && !chosen.workloads && !given[FILTER])
        chosen.filter = (names){{"resnet-stem", "poolformer-avg", "conv-early"}, 3};
    if (named == EPILOGUE_COMMAND && !chosen.workloads && !given[FILTER])
        chosen.filter = (names){{"resnet-stem", "densenet-avg", "inception-avg", "conv-"}, 4};
    set_of("pass", pass_names, chosen.passes);
    set_of("op", op_names, chosen.ops);
    /* Those after "all", "none" and "onednn". */
    if (set_of("peers", peer_names, chosen.peers) >> 3 && !chosen.python)
        die("all peers but onednn need --python");
    if (is_listed(&chosen.peers, "onednn") && !onednn_version())
        die("this build has no oneDNN; configure it with -Ddnnl_DIR=PREFIX/lib/cmake/dnnl");
    if (chosen.plots && !chosen.csv)
        die("--plots needs --csv");
    return chosen;
}
