/* File formats. Decoders take any bytes in memory; on failure the array may still need freeing.
 * Encoders take any strides, and leave write errors to be found on the stream. */
#ifndef COMMAND_FORMATS_H
#define COMMAND_FORMATS_H

#include "array.h"

#include <stdio.h>

typedef bool decoder(const uint8_t *bytes, size_t size, array *decoded);
typedef bool encoder(const array *values, FILE *stream);

/* The result is in C order and this machine's byte order. */
decoder decode_npy;
/* Takes integers of any type. Those that are not uint8 or uint16 become int64. */
decoder decode_npy_indices;
encoder encode_npy;

/* Pictures are upright CxHxW float32: grey, grey and alpha, RGB or RGBA. */
decoder decode_png, decode_jpeg;
encoder encode_png, encode_jpeg;

/* Converts integers in C order to int64. */
bool widen_integers(array *integers);

#endif
