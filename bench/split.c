/* Split and concat along the channels. The extra is "parts=64+64", for parts of those sizes, or
 * "keep=0,2", for one part a channel with the others dropped. With ",turned" after it, the parts
 * have the other layout. */
#include "job.h"
#include "mirror.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_PARTS = 16,
    VERIFIED_STEP = 101
};

typedef struct splitting {
    const char *name;
    clpool_runtime *runtime;
    clpool_launch launch;
    bool concatenates;
    clpool_partition partition;
    bool dropped[MOST_PARTS];
    ref_tensor whole, parts[MOST_PARTS];
    clpool_tensor views[MOST_PARTS];
} splitting;

static bool takes(const char *op) {
    return strcmp(op, "split") == 0 || strcmp(op, "concat") == 0;
}

/* Fills in the partition and the sizes, and returns whether the parts are turned. */
static bool parse_extra(const workload *row, splitting *work, int64_t *sizes) {
    bool keeps = strncmp(row->extra, "keep=", 5) == 0 && row->channels <= MOST_PARTS;
    bool valid = keeps || strncmp(row->extra, "parts=", 6) == 0;
    int *count = &work->partition.count;
    for (; keeps && *count < row->channels; ++*count) {
        sizes[*count] = 1;
        work->dropped[*count] = true;
    }
    for (char *at = strchr(row->extra, '='); valid;) {
        if (!*at || strcmp(at, ",turned") == 0)
            return *at;
        const char *digits = at + 1;
        int64_t number = strtoll(digits, &at, 10);
        valid = at > digits && number >= 0 && (keeps ? number < *count : *count < MOST_PARTS);
        if (valid && keeps)
            work->dropped[number] = false;
        else if (valid)
            sizes[(*count)++] = number;
    }
    die("workload %s: unknown extra \"%s\"", row->name, row->extra);
}

static bool joins(const splitting *work, int which) {
    return work->concatenates == (which == 0);
}

static job open_split(clpool_runtime *runtime, const workload *row, const setting *how) {
    splitting *work = must_allocate(sizeof *work);
    *work = (splitting){.name = row->name,
                        .runtime = runtime,
                        .launch = {.variant = how->variant},
                        .concatenates = strcmp(row->op, "concat") == 0,
                        .partition = {.axis = 1, .dropped = work->dropped}};
    int64_t sizes[MOST_PARTS] = {0}, kept = 0;
    clpool_layout other =
        how->layout == CLPOOL_CHANNELS_LAST ? CLPOOL_CHANNELS_FIRST : CLPOOL_CHANNELS_LAST;
    clpool_layout parts_layout = parse_extra(row, work, sizes) ? other : how->layout;
    clpool_tensor whole = workload_input(runtime, row, how->dtype, how->layout);
    whole.shape[1] = 0;
    for (int i = 0; i < work->partition.count; i++) {
        clpool_tensor part = whole;
        whole.shape[1] += part.shape[1] = sizes[i];
        work->views[i] = clpool_tensor_dense(NULL, part.dtype, parts_layout, part.rank, part.shape);
        if (work->dropped[i])
            continue;
        work->parts[i] = open_mirror(runtime, work->views[i]);
        work->views[i] = work->parts[i].view;
        kept += clpool_tensor_bytes(&work->views[i]);
    }
    work->whole = open_mirror(
        runtime, clpool_tensor_dense(NULL, whole.dtype, how->layout, whole.rank, whole.shape));
    /* A split need not read dropped planes, but cannot skip dropped channels that are interleaved.
     */
    int64_t all = clpool_tensor_bytes(&work->whole.view);
    job made = {.state = work};
    for (int which = 0; which < 2; which++)
        made.passes[which] = (pass){
            .name = which ? "backward" : "forward",
            .bytes_read = joins(work, which) || how->layout == CLPOOL_CHANNELS_FIRST ? kept : all,
            .bytes_written = joins(work, which) ? all : kept};
    return made;
}

static void close_split(void *state) {
    splitting *work = state;
    close_mirror(&work->whole);
    for (int i = 0; i < work->partition.count; i++)
        close_mirror(&work->parts[i]);
    free(work);
}

static clpool_status try_pass(const splitting *work, int which) {
    const clpool_tensor *whole = &work->whole.view;
    if (joins(work, which))
        return (which ? clpool_split_backward : clpool_concat)(work->runtime, &work->partition,
                                                               work->views, whole, &work->launch);
    return (which ? clpool_concat_backward : clpool_split)(work->runtime, &work->partition, whole,
                                                           work->views, &work->launch);
}

static void enqueue(void *state, int which) {
    must(try_pass(state, which));
}

static void compare_part(const splitting *work, int part, int64_t first_channel) {
    const clpool_tensor *view = &work->views[part];
    int64_t count = ref_element_count(view), sample = count / view->shape[0];
    int64_t plane = sample / view->shape[1], channels = work->whole.view.shape[1];
    for (int64_t i = 0; i < count; i += VERIFIED_STEP) {
        double in_whole =
            ref_get(&work->whole, (i / sample * channels + first_channel) * plane + i % sample)
                .real;
        double in_part = work->dropped[part] ? 0 : ref_get(&work->parts[part], i).real;
        if (in_whole != in_part)
            die("%s: element %" PRId64 " of part %d is %g, but %g in the whole", work->name, i,
                part, in_part, in_whole);
    }
}

static bool verify(void *state, int which) {
    splitting *work = state;
    int count = work->partition.count;
    for (int i = 0; i <= count; i++) {
        const ref_tensor *tensor = i < count ? &work->parts[i] : &work->whole;
        if (tensor->data && joins(work, which) == (i < count))
            fill_with_noise(work->runtime, tensor, (uint64_t)i);
        else if (tensor->data)
            poison(work->runtime, tensor);
    }
    if (!suits(try_pass(work, which), &work->launch))
        return false;
    download(work->runtime, &work->whole);
    int64_t channel = 0;
    for (int i = 0; i < count; channel += work->views[i++].shape[1]) {
        if (!work->dropped[i])
            download(work->runtime, &work->parts[i]);
        if (!work->dropped[i] || joins(work, which))
            compare_part(work, i, channel);
    }
    return true;
}

const family split_family = {
    .takes = takes, .open = open_split, .verify = verify, .enqueue = enqueue, .close = close_split};
