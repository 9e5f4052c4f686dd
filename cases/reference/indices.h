/* What an index means in each format. */
#ifndef REFERENCE_INDICES_H
#define REFERENCE_INDICES_H

#include "reference/geometry.h"

/* The indices of one plane. Planes are numbered n * channels + c. */
typedef struct ref_indexing {
    const ref_geometry *geometry;
    clpool_index_format format;
    clpool_dtype dtype;
    int64_t channels, plane;
} ref_indexing;

/* The index by which an output names a cell: "none" for REF_NO_CELL, and where it has no name. */
int64_t ref_encode_index(const ref_indexing *indexing, int64_t output, int64_t cell);

/* The cell of this plane that an output's index names, or REF_NO_CELL. */
int64_t ref_decode_index(const ref_indexing *indexing, int64_t output, int64_t index);

int64_t ref_none_index(const ref_indexing *indexing);

#endif
