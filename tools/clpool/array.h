/* Arrays in host memory. */
#ifndef COMMAND_ARRAY_H
#define COMMAND_ARRAY_H

#include "report.h"

/* Starts as {0}. array_free() is right at any time, after a failure too. */
typedef struct array {
    clpool_tensor tensor; /* describes `data`, without gaps; its buffer is the device's copy */
    void *data;
    int bit_depth;  /* 8 or 16 if the values are a picture's samples, else 0 */
    bool is_uint64; /* the library has no such type, so `tensor` calls the same bits int64 */
} array;

clpool_tensor c_order(clpool_dtype dtype, int rank, const int64_t *shape);

/* Allocates zeros for a description without gaps. */
bool array_create(array *created, clpool_tensor description);

/* Copies the elements that `view` picks from `data`, which need not be aligned, into C order. */
bool array_gather(array *gathered, const clpool_tensor *view, const void *data);

void array_free(array *freed);

const char *array_type_name(const array *values);

/* The element that lies `position` elements into the data. */
double array_value(const array *values, int64_t position);

/* The entries in between close up. */
void move_entry(int64_t *entries, int from, int to);

/* These change only the description. */
void move_axis(clpool_tensor *tensor, int from, int to);
void add_first_axis(clpool_tensor *tensor);
void drop_first_axis(clpool_tensor *tensor);

#endif
