/* Split and concat along the channels. The extra is "parts=64+64", for parts of those sizes, or
 * "keep=0,2", for one part a channel with the others dropped. With ",turned" after it, the parts
 * have the other layout. */
#include "job.h"
#include "tensors.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_PARTS = ONEDNN_MOST_OPERANDS - 1,
    VERIFIED_STEP = 101
};

typedef struct splitting {
    const char *name;
    clpool_runtime *runtime;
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
        work->parts[i] = open_tensor(runtime, work->views[i], row->offset);
        work->views[i] = work->parts[i].view;
        kept += payload_of(&work->views[i]);
    }
    work->whole = open_tensor(
        runtime, clpool_tensor_dense(NULL, whole.dtype, how->layout, whole.rank, whole.shape),
        row->offset);
    /* A split need not read dropped planes, but cannot skip interleaved channels. */
    int64_t all = payload_of(&work->whole.view);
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
    clpool_release(&work->whole.view);
    for (int i = 0; i < work->partition.count; i++)
        clpool_release(&work->parts[i].view);
    free(work);
}

static clpool_status launch(void *state, const attempt *call, clpool_runtime *runtime) {
    const splitting *work = state;
    const clpool_launch forced = {.variant = call->variant};
    int which = call->pass;
    const clpool_tensor *whole = &work->whole.view;
    if (joins(work, which))
        return (which ? clpool_split_backward : clpool_concat)(runtime, &work->partition,
                                                               work->views, whole, &forced);
    return (which ? clpool_concat_backward : clpool_split)(runtime, &work->partition, whole,
                                                           work->views, &forced);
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

/* Acts on the whole, or on each part that is kept. */
static void for_side(splitting *work, bool whole, void (*act)(clpool_runtime *, ref_tensor *)) {
    if (whole)
        act(work->runtime, &work->whole);
    for (int i = 0; !whole && i < work->partition.count; i++)
        if (!work->dropped[i])
            act(work->runtime, &work->parts[i]);
}

static void for_all(splitting *work, void (*act)(clpool_runtime *, ref_tensor *)) {
    for_side(work, true, act);
    for_side(work, false, act);
}

static onednn *prepare(void *state, int which, bool with_peer) {
    splitting *work = state;
    bool all_kept = true;
    if (!joins(work, which))
        fill_with_noise(work->runtime, &work->whole, 0);
    for (int i = 0; joins(work, which) && i < work->partition.count; i++)
        if (work->dropped[i])
            all_kept = false;
        else
            fill_with_noise(work->runtime, &work->parts[i], i);
    if (!with_peer || !joins(work, which) || !all_kept)
        return NULL;
    for_all(work, map_tensor);
    onednn *peer = open_onednn_concat(work->parts, work->partition.count, &work->whole);
    for_all(work, unmap_tensor);
    return peer;
}

static void clear(void *state, const attempt *call) {
    for_side(state, joins(state, call->pass), poison);
}

static void check(void *state, const attempt *call, const onednn *peer) {
    splitting *work = state;
    bool joined = joins(work, call->pass);
    for_all(work, map_tensor);
    int64_t channel = 0;
    for (int i = 0; i < work->partition.count; channel += work->views[i++].shape[1]) {
        if (!work->dropped[i] && !joined)
            check_written(work->name, &work->parts[i]);
        if (!work->dropped[i] || joined)
            compare_part(work, i, channel);
    }
    if (joined)
        check_written(work->name, &work->whole);
    if (peer)
        check_agreement(work->name, &work->whole, onednn_result(peer), 1);
    for_all(work, unmap_tensor);
}

const family split_family = {takes, open_split, prepare, clear, launch, check, close_split};
