/* The flags that describe a window. A command lists the groups that apply to it. */
#ifndef COMMAND_WINDOW_FLAGS_H
#define COMMAND_WINDOW_FLAGS_H

#include "command.h"

extern const flag window_flags[];  /* any window: --like and --dims */
extern const flag sliding_flags[]; /* --kernel, --stride, padding and rounding */
extern const flag nan_flags[], index_format_flags[], divisor_flags[], lp_flags[];

typedef struct window_request {
    clpool_pool_kind kind;
    clpool_placement placement;
    clpool_framework framework; /* the preset, unless --like names another */
} window_request;

/* Starts from the preset, which every other flag overrides. Sets request->framework to it. */
bool window_from_flags(const arguments *args, window_request *request, clpool_window *window);

/* One size for each of `rank` axes, from a flag that gives them or one for all. */
bool flag_sizes(const arguments *args, const char *name, int64_t least, int rank, int64_t *sizes);

/* Where C belongs among `rank` axes, of which `dims` are the plane's, if --channels-last has it at
 * the end; else -1. */
int moved_channel_axis(const arguments *args, int rank, int dims);

/* These lists end with NULL. */
const char *const *framework_names(void);
const char *const *index_format_names(void);

#endif
