#include "check_layers.h"

const builtin *builtin_at(size_t position) {
    static const builtin *const lists[] = {pooling_layers, split_layers, conv_layers, NULL};
    for (const builtin *const *list = lists; *list; list++)
        for (const builtin *row = *list; row->name; row++)
            if (position-- == 0)
                return row;
    return NULL;
}

clpool_layer_tensor *add_input(builtin_layer *made, const char *name) {
    made->inputs[made->layer.input_count].name = name;
    return &made->inputs[made->layer.input_count++];
}

clpool_layer_tensor *add_output(builtin_layer *made, const char *name) {
    made->outputs[made->layer.output_count].name = name;
    return &made->outputs[made->layer.output_count++];
}

clpool_status make_builtin(const builtin *row, clpool_dtype dtype, clpool_layout layout,
                           const char *variant, builtin_layer *made) {
    *made = (builtin_layer){
        .row = row,
        .launch = {.variant = variant},
        .layer = {.inputs = made->inputs, .outputs = made->outputs, .user_data = made},
    };
    int64_t shape[CLPOOL_MAX_RANK] = {LAYER_BATCH};
    int rank = 1;
    for (; rank < CLPOOL_MAX_RANK && row->shape[rank - 1] > 0; rank++)
        shape[rank] = row->shape[rank - 1];
    add_input(made, "x")->description = clpool_tensor_dense(NULL, dtype, layout, rank, shape);
    return row->describe(made);
}

const builtin *row_of(const clpool_layer_call *call) {
    return ((const builtin_layer *)call->user_data)->row;
}

const clpool_window *window_of(const clpool_layer_call *call) {
    return &row_of(call)->window;
}

const clpool_launch *launch_of(const clpool_layer_call *call) {
    return &((const builtin_layer *)call->user_data)->launch;
}
