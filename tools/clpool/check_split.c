/* Split and concat as layers. */
#include "check_layers.h"

enum {
    PARTS = 3
};

static const int64_t part_sizes[PARTS] = {1, 2, 3};

static clpool_partition partition_of(const builtin *row) {
    return (clpool_partition){.axis = row->axis, .count = PARTS};
}

/* The split keeps its first and last parts. This gives the dropped one its place among them. */
static clpool_partition drop_the_middle(const clpool_layer_call *c, const clpool_tensor *kept,
                                        clpool_tensor *parts) {
    static const bool dropped[PARTS] = {false, true, false};
    clpool_partition partition = partition_of(row_of(c));
    partition.dropped = dropped;
    parts[0] = parts[1] = kept[0];
    parts[1].shape[partition.axis] = part_sizes[1];
    parts[2] = kept[1];
    return partition;
}

static clpool_status split_into(const clpool_layer_call *c, const clpool_tensor *whole,
                                const clpool_tensor *kept) {
    clpool_tensor parts[PARTS];
    clpool_partition partition = drop_the_middle(c, kept, parts);
    return clpool_split(c->runtime, &partition, whole, parts, launch_of(c));
}

static clpool_status split(const clpool_layer_call *c) {
    return split_into(c, c->x, c->y);
}

static clpool_status split_backward(const clpool_layer_call *c) {
    clpool_tensor parts[PARTS];
    clpool_partition partition = drop_the_middle(c, c->gy, parts);
    return clpool_split_backward(c->runtime, &partition, parts, c->gx, launch_of(c));
}

static clpool_status split_double_backward(const clpool_layer_call *c) {
    return split_into(c, c->ggx, c->ggy);
}

static clpool_status concat(const clpool_layer_call *c) {
    clpool_partition partition = partition_of(row_of(c));
    return clpool_concat(c->runtime, &partition, c->x, c->y, launch_of(c));
}

static clpool_status concat_backward(const clpool_layer_call *c) {
    clpool_partition partition = partition_of(row_of(c));
    return clpool_concat_backward(c->runtime, &partition, c->gy, c->gx, launch_of(c));
}

static clpool_status concat_double_backward(const clpool_layer_call *c) {
    clpool_partition partition = partition_of(row_of(c));
    return clpool_concat(c->runtime, &partition, c->ggx, c->ggy, launch_of(c));
}

static clpool_status describe_parts(builtin_layer *made, clpool_tensor *parts) {
    clpool_partition partition = partition_of(made->row);
    made->layer.piecewise_linear = true;
    return clpool_describe_parts(&partition, &made->inputs->description, part_sizes, parts);
}

static clpool_status describe_split(builtin_layer *made) {
    clpool_tensor parts[PARTS] = {0};
    clpool_status status = describe_parts(made, parts);
    add_output(made, "first")->description = parts[0];
    add_output(made, "last")->description = parts[2];
    made->layer.forward = split;
    made->layer.backward = split_backward;
    made->layer.double_backward = split_double_backward;
    return status;
}

/* The row's shape is the output's. */
static clpool_status describe_concat(builtin_layer *made) {
    clpool_tensor parts[PARTS] = {0};
    clpool_status status = describe_parts(made, parts);
    add_output(made, "y")->description = made->inputs->description;
    made->layer.input_count = 0;
    for (int i = 0; i < PARTS; i++)
        add_input(made, NULL)->description = parts[i];
    made->layer.forward = concat;
    made->layer.backward = concat_backward;
    made->layer.double_backward = concat_double_backward;
    return status;
}

const builtin split_layers[] = {
    {"split", describe_split, {6, 5, 7}, .axis = 1},
    {"split/last-axis", describe_split, {4, 5, 6}, .axis = 3},
    {"concat", describe_concat, {6, 5, 7}, .axis = 1},
    {"concat/last-axis", describe_concat, {4, 5, 6}, .axis = -1},
    {0},
};
