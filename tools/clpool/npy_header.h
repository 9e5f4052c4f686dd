/* The header of a .npy file, versions 1 to 3. */
#ifndef COMMAND_NPY_HEADER_H
#define COMMAND_NPY_HEADER_H

#include "report.h"

#define NPY_MAGIC "\x93NUMPY"

typedef struct npy_header {
    char descr[32]; /* NumPy's code for the type, such as "<f4" */
    bool fortran_order;
    int rank;
    int64_t shape[CLPOOL_MAX_RANK];
    size_t data_offset; /* at most the file's size */
} npy_header;

/* Takes any bytes, and allocates nothing. */
bool npy_parse_header(const uint8_t *bytes, size_t size, npy_header *header);

#endif
