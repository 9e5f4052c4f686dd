/* A new operation is fuzzed here with no new code, since it must have a layer in cases/. */
#include "attempt.h"
#include "cases.h"
#include "core/arithmetic.h"
#include "fuzz.h"

static layer_case draw_row(source *from, const char *operation) {
    static const case_use uses[] = {FOR_SIMULATION, FOR_SELFTEST, FOR_GPU, FOR_BENCHMARK};
    case_use use = uses[draw_below(from, sizeof uses / sizeof *uses)];
    layer_case row;
    for (int position = draw_below(from, 64);; position /= 2) {
        if (find_case(use, operation, NULL, (size_t)position, &row))
            break;
        REQUIRE(position > 0);
    }
    for (int axis = 0; axis < CLPOOL_MAX_RANK && row.shape[axis]; axis++)
        if (draw_below(from, 4) == 3)
            row.shape[axis] = clp_max(draw_length(from), 1);
    if (draw_rarely(from))
        row.dtype = draw_below(from, CLPOOL_BOOL + 1);
    if (draw_rarely(from))
        row.layout = draw_below(from, CLPOOL_COLUMN_MAJOR + 1);
    if (draw_below(from, 4) == 3) {
        clpool_window window = draw_window(from);
        window.rank = row.window.rank;
        row.window = window;
    }
    return row;
}

void try_case(attempt *t, const char *operation) {
    layer_case row = draw_row(&t->from, operation);
    clpool_tensor x = tensor_of(&row);
    case_layer layer;
    case_call call;
    if (clpool_tensor_bytes(&x) < 0 || !describe_layer(&row, &layer) ||
        !describe_call(&layer, find_step(layer.family, layer.kind, operation), &call))
        return;
    for (int arg = 0; arg < call.count; arg++) {
        const clpool_tensor *given = call.slots[arg] ? give(t, call.args[arg].view) : NULL;
        /* A family's invoke() may rely on the rank of its first. */
        if (arg > 0 || (given && given->rank == call.args->view.rank))
            call.args[arg].view = given ? *given : (clpool_tensor){0};
    }
    require_fair(operation, invoke_call(t->runtime, &call, launch_for(t, operation)));
}
