/* Maxima, and everything that follows their indices. */
#include "reference/plane.h"

#include <math.h>

static bool is_greater(ref_value a, ref_value b) {
    return a.real > b.real || (a.real == b.real && a.integer > b.integer);
}

static bool replaces(clpool_nan_rule rule, ref_value candidate, ref_value best) {
    if (isnan(candidate.real))
        return rule == CLPOOL_NAN_LAST || (rule == CLPOOL_NAN_FIRST && !isnan(best.real));
    return is_greater(candidate, best);
}

static int64_t winning_cell(const ref_plane *plane) {
    const ref_value *x = plane->in[REF_X];
    clpool_nan_rule rule = plane->call->window.nan_rule;
    int64_t winner = REF_NO_CELL;
    for (int64_t i = 0; i < plane->cell_count; i++) {
        int64_t cell = plane->cells[i];
        if (rule == CLPOOL_NAN_SKIP && !(x[cell].real > -INFINITY))
            continue;
        if (winner == REF_NO_CELL || replaces(rule, x[cell], x[winner]))
            winner = cell;
    }
    return winner;
}

void ref_max(const ref_plane *plane) {
    int64_t winner = winning_cell(plane);
    plane->target[plane->output] =
        ref_exactly(winner == REF_NO_CELL ? ref_lowest(plane->dtype) : plane->source[winner]);
    if (plane->call->epilogue.activation == CLPOOL_RELU &&
        plane->target[plane->output].value.real <= 0)
        winner = REF_NO_CELL;
    plane->out[REF_INDICES][plane->output] =
        ref_exactly(ref_integer(ref_encode_index(&plane->indexing, plane->output, winner)));
}

static int64_t named_cell(const ref_plane *plane) {
    return ref_decode_index(&plane->indexing, plane->output,
                            plane->in[REF_INDICES][plane->output].integer);
}

/* Max pooling's gradients may drop an index that lies outside its own window. */
static bool may_be_dropped(const ref_plane *plane, int64_t cell) {
    return ref_signature_of(plane->call->operation)->family == REF_FAMILY_MAX &&
           plane->call->window.placement != CLPOOL_FRACTIONAL &&
           ref_slot_of(plane->geometry, plane->output, cell) == REF_NO_CELL;
}

void ref_scatter(const ref_plane *plane) {
    int64_t cell = named_cell(plane);
    if (cell == REF_NO_CELL)
        return;
    ref_add(&plane->target[cell], plane->source[plane->output]);
    plane->target[cell].unspecified |= may_be_dropped(plane, cell);
}

void ref_gather(const ref_plane *plane) {
    int64_t cell = named_cell(plane);
    if (cell == REF_NO_CELL)
        return;
    ref_add(&plane->target[plane->output], plane->source[cell]);
    plane->target[plane->output].unspecified = may_be_dropped(plane, cell);
}

static bool takes_gradient(const ref_plane *plane, int64_t cell, int64_t winner) {
    if (plane->call->window.tie_rule == CLPOOL_TIE_FIRST)
        return cell == winner;
    return winner != REF_NO_CELL &&
           plane->in[REF_X][cell].real == plane->in[REF_Y][plane->output].real;
}

void ref_scatter_by_values(const ref_plane *plane) {
    int64_t winner = winning_cell(plane);
    for (int64_t i = 0; i < plane->cell_count; i++)
        if (takes_gradient(plane, plane->cells[i], winner))
            ref_add(&plane->target[plane->cells[i]], plane->source[plane->output]);
}

void ref_gather_by_values(const ref_plane *plane) {
    int64_t winner = winning_cell(plane);
    for (int64_t i = 0; i < plane->cell_count; i++)
        if (takes_gradient(plane, plane->cells[i], winner))
            ref_add(&plane->target[plane->output], plane->source[plane->cells[i]]);
}

void ref_unpool(const ref_plane *plane) {
    int64_t cell = named_cell(plane);
    if (cell != REF_NO_CELL)
        plane->target[cell] = ref_exactly(plane->source[plane->output]);
}

void ref_convert(const ref_plane *plane) {
    int64_t index = ref_encode_index(&plane->converted_indexing, plane->output, named_cell(plane));
    plane->target[plane->output] = ref_exactly(ref_integer(index));
}
