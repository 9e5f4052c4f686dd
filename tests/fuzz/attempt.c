#include "attempt.h"

#include "core/tensor.h"
#include "fuzz.h"

#include <inttypes.h>

void open_attempt(attempt *t, const uint8_t *bytes, size_t size) {
    static clpool_packed_weights packed;
    t->from = (source){bytes, bytes + size};
    t->runtime = imagine_runtime(&t->from);
    t->damaged = false;
    t->count = 0;
    t->launch = (clpool_launch){.epilogue = &t->epilogue};
    t->launch.accumulate = draw_rarely(&t->from);
    t->launch.compile_only = draw_rarely(&t->from);
    t->launch.packed_weights = draw_rarely(&t->from) ? &packed : NULL;
    t->epilogue = (clpool_epilogue){0};
    if (draw_rarely(&t->from)) {
        t->epilogue.activation = draw_choice(&t->from, CLPOOL_HARDSIGMOID + 1);
        t->epilogue.alpha = draw_real(&t->from);
        t->epilogue.beta = draw_real(&t->from);
    }
}

void place(attempt *t, clpool_tensor *tensor) {
    tensor->buffer = imagine_buffer(&t->from, t->count);
    if (t->count > 0 && draw_rarely(&t->from)) {
        const clpool_tensor *earlier = &t->given[draw_below(&t->from, t->count)];
        int how = draw_below(&t->from, 4);
        tensor->buffer = how ? earlier->buffer : NULL;
        *tensor = how > 1 ? *earlier : *tensor;
        t->damaged = true;
    }
    t->damaged |= draw_damage(&t->from, tensor);
    t->given[t->count++] = *tensor;
    if (getenv("CLPOOL_VERBOSE") && (unsigned)tensor->rank <= CLPOOL_MAX_RANK)
        fprintf(stderr, "type %d, %s, strides %s, offset %" PRId64 "\n", (int)tensor->dtype,
                clp_shape_text(tensor->rank, tensor->shape).text,
                clp_list_text(tensor->rank, tensor->strides).text, tensor->offset);
}

const clpool_tensor *give(attempt *t, clpool_tensor tensor) {
    if (draw_choice(&t->from, 1) != 0)
        return NULL;
    place(t, &tensor);
    return &t->given[t->count - 1];
}

const clpool_tensor *maybe_give(attempt *t, clpool_tensor tensor) {
    return draw_below(&t->from, 4) == 3 ? NULL : give(t, tensor);
}

const clpool_launch *launch_for(attempt *t, const char *operation) {
    int count = 0, how = draw_below(&t->from, 4);
    while (clpool_variant_name(operation, (size_t)count))
        count++;
    const char *variant =
        count ? clpool_variant_name(operation, (size_t)draw_choice(&t->from, count)) : "general";
    if (how == 2)
        t->launch.variant = variant ? variant : "none";
    if (how == 3)
        imagine_tuning(&t->from, variant ? variant : "none");
    return &t->launch;
}

clpool_status require_fair(const char *operation, clpool_status status) {
    const char *error = status ? clpool_last_error() : operation;
    if (status < CLPOOL_BAD_INDEX && strncmp(error, operation, strlen(operation)) == 0 &&
        !strstr(error, "\"general\" does not apply"))
        return status;
    fprintf(stderr, "%s gave %s: %s\n", operation, clpool_status_name(status), error);
    abort();
}
