/* The table of operations, and the walk over planes and windows that they share. */
#include "reference/activation.h"
#include "reference/plane.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    X = REF_BIT(REF_X),
    GX = REF_BIT(REF_GX),
    GGX = REF_BIT(REF_GGX),
    Y = REF_BIT(REF_Y),
    GY = REF_BIT(REF_GY),
    GGY = REF_BIT(REF_GGY),
    INDICES = REF_BIT(REF_INDICES),
    CONVERTED = REF_BIT(REF_CONVERTED),
    SAMPLES = REF_BIT(REF_SAMPLES),
};

// clang-format off
static const struct {
    ref_signature signature;
    ref_step *step;
    ref_role source, target;
} operations[REF_OPERATION_COUNT] = {
    {{"max_pool", REF_FAMILY_MAX, X, Y | INDICES, true, false, true},
     ref_max, REF_X, REF_Y},
    {{"max_pool_backward", REF_FAMILY_MAX, GY | INDICES, GX, false, true, false},
     ref_scatter, REF_GY, REF_GX},
    {{"max_pool_double_backward", REF_FAMILY_MAX, GGX | INDICES, GGY, false, true, false},
     ref_gather, REF_GGX, REF_GGY},
    {{"max_pool_backward_from_values", REF_FAMILY_MAX, X | Y | GY, GX, false, true, false},
     ref_scatter_by_values, REF_GY, REF_GX},
    {{"max_pool_double_backward_from_values", REF_FAMILY_MAX, X | Y | GGX, GGY, false, true, false},
     ref_gather_by_values, REF_GGX, REF_GGY},
    {{"avg_pool", REF_FAMILY_AVG, X, Y, true, true, true},
     ref_average, REF_X, REF_Y},
    {{"avg_pool_backward", REF_FAMILY_AVG, GY, GX, false, true, false},
     ref_spread, REF_GY, REF_GX},
    {{"avg_pool_double_backward", REF_FAMILY_AVG, GGX, GGY, false, true, false},
     ref_average, REF_GGX, REF_GGY},
    {{"sum_pool", REF_FAMILY_SUM, X, Y, true, true, true},
     ref_average, REF_X, REF_Y},
    {{"sum_pool_backward", REF_FAMILY_SUM, GY, GX, false, true, false},
     ref_spread, REF_GY, REF_GX},
    {{"sum_pool_double_backward", REF_FAMILY_SUM, GGX, GGY, false, true, false},
     ref_average, REF_GGX, REF_GGY},
    {{"lp_pool", REF_FAMILY_LP, X, Y, false, false, true},
     ref_lp, REF_X, REF_Y},
    {{"lp_pool_backward", REF_FAMILY_LP, X | Y | GY, GX, false, true, false},
     ref_lp_backward, REF_GY, REF_GX},
    {{"lp_pool_double_backward", REF_FAMILY_LP, X | Y | GY | GGX, GGY | GX, false, true, false},
     ref_lp_double_backward, REF_GGX, REF_GGY},
    {{"max_unpool", REF_FAMILY_UNPOOL, Y | INDICES, X, true, false, false},
     ref_unpool, REF_Y, REF_X},
    {{"max_unpool_backward", REF_FAMILY_UNPOOL, GX | INDICES, GY, false, true, false},
     ref_gather, REF_GX, REF_GY},
    {{"max_unpool_double_backward", REF_FAMILY_UNPOOL, GGY | INDICES, GGX, false, true, false},
     ref_scatter, REF_GGY, REF_GGX},
    {{"fractional_max_pool", REF_FAMILY_MAX, X | SAMPLES, Y | INDICES, true, false, true},
     ref_max, REF_X, REF_Y},
    {{"quantized_avg_pool", REF_FAMILY_AVG, X, Y, true, false, false},
     ref_quantized_average, REF_X, REF_Y},
    {{"check_indices", REF_FAMILY_INDICES, INDICES, 0, true, false, false},
     NULL, REF_INDICES, REF_CONVERTED},
    {{"convert_indices", REF_FAMILY_INDICES, INDICES, CONVERTED, true, false, false},
     ref_convert, REF_INDICES, REF_CONVERTED},
};
// clang-format on

const ref_signature *ref_signature_of(ref_operation operation) {
    return &operations[operation].signature;
}

const char *ref_role_name(ref_role role) {
    static const char *const names[] = {"x",   "gx",      "ggx",       "y",      "gy",
                                        "ggy", "indices", "converted", "samples"};
    return names[role];
}

bool ref_is_full_size(ref_role role) {
    return role < REF_Y;
}

/* The first tensor of the call from this role on. */
static const clpool_tensor *first_view(const ref_call *call, ref_role role) {
    while (call->tensors[role].view.rank == 0)
        role++;
    return &call->tensors[role].view;
}

static const int64_t *plane_shape(const ref_call *call, ref_role role) {
    const clpool_tensor *view = first_view(call, role);
    return view->shape + view->rank - call->window.rank;
}

ref_geometry ref_geometry_of(const ref_call *call) {
    return ref_lay_window(&call->window, plane_shape(call, REF_X), plane_shape(call, REF_Y));
}

static int64_t count_planes(const ref_call *call) {
    const clpool_tensor *view = first_view(call, REF_X);
    return view->shape[0] * (view->rank == call->window.rank + 2 ? view->shape[1] : 1);
}

ref_indexing ref_indexing_of(const ref_call *call, const ref_geometry *geometry, ref_role role,
                             int64_t plane) {
    return (ref_indexing){
        .geometry = geometry,
        .format = role == REF_CONVERTED ? call->converted_format : call->window.index_format,
        .dtype = call->tensors[role].view.dtype,
        .channels = plane_shape(call, REF_X)[-1],
        .plane = plane,
    };
}

static int64_t plane_length(const ref_geometry *geometry, ref_role role) {
    return ref_is_full_size(role) ? geometry->cells : geometry->outputs;
}

static void *allocate(int64_t count, size_t size) {
    void *memory = calloc((size_t)count + 1, size);
    if (!memory)
        abort();
    return memory;
}

static void compute_band(ref_plane *plane, int64_t number, const ref_band *band) {
    const ref_call *call = plane->call;
    const ref_geometry *geometry = plane->geometry;
    plane->indexing = ref_indexing_of(call, geometry, REF_INDICES, number);
    plane->converted_indexing = ref_indexing_of(call, geometry, REF_CONVERTED, number);
    if (ref_signature_of(call->operation)->inputs & SAMPLES)
        ref_take_samples(plane->geometry, &call->tensors[REF_SAMPLES], number);
    /* The cells that unpooling leaves are +0. */
    ref_result start = {.signed_zero = call->operation == REF_MAX_UNPOOL};
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        int64_t length = plane_length(geometry, role);
        ref_range range = ref_is_full_size(role) ? band->cells : band->outputs;
        for (int64_t i = range.first; plane->in[role] && i < range.end; i++)
            plane->in[role][i] = ref_get(&call->tensors[role], number * length + i);
        for (int64_t i = range.first; plane->out[role] && i < range.end; i++)
            plane->out[role][i] = start;
    }
    for (plane->output = band->outputs.first; plane->output < band->outputs.end; plane->output++) {
        plane->cell_count = ref_window_cells(geometry, plane->output, plane->cells);
        operations[call->operation].step(plane);
    }
}

static void activate(const clpool_epilogue *epilogue, clpool_dtype dtype, ref_result *result) {
    ref_estimate x = {result->value.real, ref_tolerance(result, dtype) / ref_epsilon(dtype)};
    ref_estimate y = ref_activate(epilogue, x);
    *result = (ref_result){ref_real(y.value), .error = y.error, .scaled = true,
                           .unspecified = result->unspecified};
}

static bool visit_band(const ref_plane *plane, const ref_band *band, ref_visitor visitor,
                       void *context) {
    const ref_call *call = plane->call;
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        const clpool_tensor *view = &call->tensors[role].view;
        int64_t length = plane_length(plane->geometry, role);
        ref_range range = ref_is_full_size(role) ? band->settled : band->outputs;
        for (int64_t i = range.first; plane->out[role] && view->rank > 0 && i < range.end; i++) {
            int64_t element = plane->indexing.plane * length + i;
            ref_result *result = &plane->out[role][i];
            if (call->before[role])
                ref_add(result,
                        ref_load(view->dtype, call->before[role], ref_position(view, element)));
            if (role == REF_Y && call->epilogue.activation)
                activate(&call->epilogue, view->dtype, result);
            if (!visitor(call, role, element, result, context))
                return false;
        }
    }
    return true;
}

static ref_plane open_plane(const ref_call *call, ref_geometry *geometry) {
    const ref_signature *signature = ref_signature_of(call->operation);
    ref_plane plane = {.call = call,
                       .geometry = geometry,
                       .dtype = first_view(call, REF_X)->dtype,
                       .cells = allocate(geometry->slots, sizeof(int64_t))};
    for (ref_role role = 0; role < REF_SAMPLES; role++) {
        if (signature->inputs & REF_BIT(role))
            plane.in[role] = allocate(plane_length(geometry, role), sizeof(ref_value));
        if (signature->outputs & REF_BIT(role))
            plane.out[role] = allocate(plane_length(geometry, role), sizeof(ref_result));
    }
    plane.source = plane.in[operations[call->operation].source];
    plane.target = plane.out[operations[call->operation].target];
    return plane;
}

static void close_plane(const ref_plane *plane) {
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        free(plane->in[role]);
        free(plane->out[role]);
    }
    free(plane->cells);
}

bool ref_visit(const ref_call *call, int64_t plane_step, ref_visitor visitor, void *context) {
    ref_geometry geometry = ref_geometry_of(call);
    ref_band whole = ref_whole_plane(&geometry);
    ref_plane plane = open_plane(call, &geometry);
    bool going = true;
    int64_t planes = ref_signature_of(call->operation)->outputs ? count_planes(call) : 0;
    for (int64_t number = 0; going && number < planes; number++) {
        if (number % plane_step != 0 && number != planes - 1)
            continue;
        compute_band(&plane, number, &whole);
        going = visit_band(&plane, &whole, visitor, context);
    }
    close_plane(&plane);
    return going;
}

static void name_element(char message[REF_MESSAGE_SIZE], const clpool_tensor *view,
                         int64_t element) {
    int64_t weight = ref_element_count(view);
    for (int axis = 0; axis < view->rank; axis++) {
        size_t used = strlen(message);
        weight /= view->shape[axis];
        snprintf(message + used, REF_MESSAGE_SIZE - used, "[%" PRId64 "]",
                 element / weight % view->shape[axis]);
    }
}

static bool compare(const ref_call *call, ref_role role, int64_t element, const ref_result *result,
                    void *message) {
    const ref_tensor *tensor = &call->tensors[role];
    clpool_dtype dtype = tensor->view.dtype;
    ref_value actual = ref_get(tensor, element);
    if (ref_accepts(result, dtype, actual))
        return true;
    snprintf(message, REF_MESSAGE_SIZE, "%s", ref_role_name(role));
    name_element(message, &tensor->view, element);
    size_t used = strlen(message), room = REF_MESSAGE_SIZE - used;
    char *rest = (char *)message + used;
    if (ref_is_float(dtype))
        snprintf(rest, room, " is %.17g, but should be %.17g within %.3g", actual.real,
                 result->value.real, ref_tolerance(result, dtype));
    else
        snprintf(rest, room, " is %" PRId64 ", but should be %" PRId64, actual.integer,
                 ref_round(dtype, result->value).integer);
    return false;
}

bool ref_verify(const ref_call *call, int64_t plane_step, char message[REF_MESSAGE_SIZE]) {
    message[0] = '\0';
    return ref_visit(call, plane_step, compare, message);
}

bool ref_verify_rows(const ref_call *call, int64_t number, ref_range rows,
                     char message[REF_MESSAGE_SIZE]) {
    ref_geometry geometry = ref_geometry_of(call);
    ref_band band = ref_band_of(&geometry, rows);
    ref_plane plane = open_plane(call, &geometry);
    message[0] = '\0';
    compute_band(&plane, number, &band);
    bool right = visit_band(&plane, &band, compare, message);
    close_plane(&plane);
    return right;
}

static bool store(const ref_call *call, ref_role role, int64_t element, const ref_result *result,
                  void *context) {
    (void)context;
    ref_set(&call->tensors[role], element, result->value);
    return true;
}

void ref_compute(const ref_call *call) {
    ref_visit(call, 1, store, NULL);
}

int64_t ref_first_bad_index(const ref_call *call) {
    const ref_tensor *indices = &call->tensors[REF_INDICES];
    ref_geometry geometry = ref_geometry_of(call);
    for (int64_t element = 0; element < ref_element_count(&indices->view); element++) {
        ref_indexing indexing =
            ref_indexing_of(call, &geometry, REF_INDICES, element / geometry.outputs);
        int64_t index = ref_get(indices, element).integer;
        if (index != ref_none_index(&indexing) &&
            ref_decode_index(&indexing, element % geometry.outputs, index) == REF_NO_CELL)
            return element;
    }
    return -1;
}
