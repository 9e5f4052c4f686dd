/* clpool-bench: verifies each workload, then times it beside a copy kernel. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checker.h"
#include "timing.h"

static const char usage[] =
    "Usage: clpool-bench [OPTION]...\n"
    "       clpool-bench checker      times the layer checker\n"
    "Verifies each workload against the reference, then times it in turns with a copy kernel.\n"
    "GB/s counts input and output once, and no indices.\n\n"
    "  --filter TEXT    only workloads whose name contains TEXT, or one of several with commas\n"
    "  --csv FILE       also write the results there\n"
    "  --layout NAME    nchw or nhwc (default: both)\n"
    "  --dtype NAME     float32 (default), float64, float16 or bfloat16\n"
    "  --indices NAME   window (default), plane for int64 ones, or none\n"
    "  --variant NAME   force a variant, and leave out the rows that it does not suit\n"
    "  --rounds N       samples behind each median (default 15)\n"
    "  --device TEXT    as CLPOOL_DEVICE\n";

static const char *const layout_names[] = {"nchw", "nhwc", NULL};
static const char *const dtype_names[] = {"float32", "float64", "float16", "bfloat16", NULL};
static const char *const index_names[] = {"window", "plane", "none", NULL};

typedef struct options {
    const char *filter, *csv, *device;
    int layout; /* -1 for both */
    int rounds;
    setting how;
} options;

static int find_name(const char *flag, const char *const *names, const char *name) {
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    die("--%s cannot be \"%s\"; see --help", flag, name);
}

static int parse_rounds(const char *text) {
    char *end;
    long rounds = strtol(text, &end, 10);
    if (*end || rounds < 1 || rounds > 10000)
        die("--rounds cannot be \"%s\"; it must be 1 to 10000", text);
    return (int)rounds;
}

static options parse_options(int argc, char **argv) {
    static const struct option flags[] = {
        {"filter", required_argument, NULL, 'f'},  {"csv", required_argument, NULL, 'c'},
        {"layout", required_argument, NULL, 'l'},  {"dtype", required_argument, NULL, 't'},
        {"indices", required_argument, NULL, 'i'}, {"variant", required_argument, NULL, 'v'},
        {"rounds", required_argument, NULL, 'r'},  {"device", required_argument, NULL, 'd'},
        {"help", no_argument, NULL, 'h'},          {0},
    };
    options chosen = {.filter = "", .layout = -1, .rounds = 15};
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        switch (flag) {
        case 'f':
            chosen.filter = optarg;
            break;
        case 'c':
            chosen.csv = optarg;
            break;
        case 'l':
            chosen.layout = find_name("layout", layout_names, optarg);
            break;
        case 't':
            chosen.how.dtype = (clpool_dtype)find_name("dtype", dtype_names, optarg);
            break;
        case 'i':
            chosen.how.indices = (index_mode)find_name("indices", index_names, optarg);
            break;
        case 'v':
            chosen.how.variant = optarg;
            break;
        case 'r':
            chosen.rounds = parse_rounds(optarg);
            break;
        case 'd':
            chosen.device = optarg;
            break;
        case 'h':
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        default:
            die("see --help");
        }
    }
    if (optind < argc)
        die("unexpected argument \"%s\"; see --help", argv[optind]);
    return chosen;
}

static bool matches(const char *name, const char *filter) {
    for (const char *part = filter;; part++) {
        size_t length = strcspn(part, ",");
        for (const char *at = name; *at; at++)
            if (strncmp(at, part, length) == 0)
                return true;
        part += length;
        if (!*part)
            return false;
    }
}

/* The latest launch's variant. */
static void note_variant(const clpool_profile *profile, void *variant) {
    snprintf(variant, 32, "%s", profile->variant);
}

typedef struct bench {
    clpool_runtime *runtime;
    probes yardsticks;
    FILE *csv;
    char variant[32];
    int rounds, rows_timed;
} bench;

static void print_row(const bench *b, const workload *row, const setting *how, const pass *timed,
                      timing t) {
    printf("%-18s %-8s %-6s %-14s %8.3f %5.0f%% %8.3f ", row->name, timed->name,
           layout_names[how->layout], b->variant, t.ms, 100 * t.spread, t.floor_ms);
    if (timed->flops > 0)
        printf("%7.1f  GFLOP/s", timed->flops / t.ms / 1e6);
    else
        printf("%7.1f %7.0f%%", (double)t.bytes / t.ms / 1e6, 100 * t.copy_ms / t.ms);
    if (timed->peer)
        printf("  %.2fx %s", t.peer_ms / t.ms, timed->peer);
    putchar('\n');
    fflush(stdout);
}

/* A figure that does not apply is left empty. */
static void write_optional(FILE *csv, double figure) {
    if (figure > 0)
        fprintf(csv, "%.4f", figure);
}

static void write_row(const bench *b, const workload *row, const setting *how, const job *work,
                      const pass *timed, timing t) {
    fprintf(b->csv, "%s,%s,%s,%s,%.4f,%.4f,%s,", row->name, timed->name, layout_names[how->layout],
            dtype_names[how->dtype], t.ms, t.floor_ms, timed->peer ? timed->peer : "");
    write_optional(b->csv, t.peer_ms);
    fprintf(b->csv, ",%s,%s,%.3f,%.2f,%.4f,", work->uses_indices ? index_names[how->indices] : "",
            b->variant, t.spread, (double)t.bytes / t.ms / 1e6, t.copy_ms);
    write_optional(b->csv, timed->flops / t.ms / 1e6);
    fputc('\n', b->csv);
}

static void run_workload(bench *b, const workload *row, const setting *how) {
    const family *kind = family_of(row);
    job work = kind->open(b->runtime, row, how);
    for (int which = 0; which < MAX_PASSES && work.passes[which].name; which++) {
        if (!kind->verify(work.state, which))
            continue;
        timing t = time_pass(kind, &work, which, &b->yardsticks, b->rounds);
        print_row(b, row, how, &work.passes[which], t);
        if (b->csv)
            write_row(b, row, how, &work, &work.passes[which], t);
        b->rows_timed++;
    }
    kind->close(work.state);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "checker") == 0)
        return bench_checker(argc - 1, argv + 1);
    options chosen = parse_options(argc, argv);
    bench b = {.rounds = chosen.rounds};
    must(clpool_runtime_create(&(clpool_options){.device = chosen.device,
                                                 .on_profile = note_variant,
                                                 .profile_user_data = b.variant},
                               &b.runtime));
    if (chosen.csv && !(b.csv = fopen(chosen.csv, "w")))
        die("cannot write %s: %s", chosen.csv, strerror(errno));
    if (b.csv)
        fputs("workload,pass,layout,dtype,ms,floor_ms,peer,peer_ms,indices,variant,spread,gb_per_s,"
              "copy_ms,gflop_per_s\n",
              b.csv);
    b.yardsticks = open_probes(b.runtime);
    const clpool_device *device = clpool_runtime_device(b.runtime);
    printf("%s, %d compute units, %s %s; %s\n", device->name, device->compute_units,
           device->platform, device->driver_version, dtype_names[chosen.how.dtype]);
    printf("%-18s %-8s %-6s %-14s %8s %6s %8s %7s %8s\n", "workload", "pass", "layout", "variant",
           "ms", "spread", "floor ms", "GB/s", "of copy");

    size_t count;
    workload *rows = parse_workloads(bench_workloads_tsv, &count);
    for (size_t i = 0; i < count; i++)
        for (int layout = 0; layout_names[layout] && matches(rows[i].name, chosen.filter);
             layout++) {
            chosen.how.layout = (clpool_layout)layout;
            if (chosen.layout < 0 || chosen.layout == layout)
                run_workload(&b, &rows[i], &chosen.how);
        }
    free(rows);
    close_probes(&b.yardsticks);
    clpool_runtime_destroy(b.runtime);
    if (b.csv && fclose(b.csv) != 0)
        die("cannot write %s: %s", chosen.csv, strerror(errno));
    if (b.rows_timed == 0)
        die("no workload matches these options");
    return EXIT_SUCCESS;
}
