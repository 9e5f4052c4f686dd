/* Arrays in host memory. */
#ifndef COMMAND_ARRAY_H
#define COMMAND_ARRAY_H

#include "report.h"

/* Starts as {0}. array_free() is right at any time, after a failure too. */
typedef struct array {
    clpool_tensor tensor; /* describes `data`, without gaps; its buffer is the device's copy */
    void *data;
    int bit_depth; /* 8 or 16 if the values are a picture's samples, else 0 */
} array;

clpool_tensor c_order(clpool_dtype dtype, int rank, const int64_t *shape);

/* Allocates zeros for a description without gaps. */
bool array_create(array *created, clpool_tensor description);

/* Copies the elements that `view` picks from `data`, which need not be aligned, into C order. */
bool array_gather(array *gathered, const clpool_tensor *view, const void *data);

void array_free(array *freed);

/* The element that lies `position` elements into the data. */
double array_value(const array *values, int64_t position);

/* These change only the description. */
void move_axis(clpool_tensor *tensor, int from, int to);
void add_first_axis(clpool_tensor *tensor);
void drop_first_axis(clpool_tensor *tensor);

#endif
