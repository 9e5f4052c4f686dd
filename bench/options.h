/* The command line. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "job.h"

enum {
    MOST_NAMES = 32
};

/* What a flag with commas lists. */
typedef struct names {
    const char *items[MOST_NAMES];
    int count;
} names;

typedef enum command {
    TABLE_COMMAND,
    SWEEP_COMMAND,
    SCALING_COMMAND,
    EPILOGUE_COMMAND,
    OVERHEAD_COMMAND,
    COMMANDS
} command;

static inline bool has_twins(command chosen) {
    return chosen == SCALING_COMMAND || chosen == EPILOGUE_COMMAND;
}

/* In a set, bit i stands for name i of its table. */
typedef struct options {
    command command;
    const char *workloads, *csv, *device, *tuning, *python, *plots;
    names filter, skip, passes, variants, peers;
    unsigned layouts, dtypes, index_modes;
    int rounds, budget_ms;
    bool list, best, packed;
    names ops, windows, strides, shapes; /* of a sweep */
} options;

extern const char *const layout_names[], *const dtype_names[], *const index_names[];

/* Keeps pointers into argv, and cuts its lists at the commas. */
options parse_options(int argc, char **argv);

bool is_listed(const names *list, const char *name);
bool wants_peer(const options *chosen, const char *name);

/* Dies, naming the flag, unless `text` is a number in the range. */
int parse_count(const char *flag, const char *text, int lowest, int highest);

#endif
