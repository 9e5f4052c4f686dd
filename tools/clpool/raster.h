/* Pixels as picture files hold them, and their conversion to and from arrays. */
#ifndef COMMAND_RASTER_H
#define COMMAND_RASTER_H

#include "array.h"

/* Rows of interleaved samples; 16-bit ones are big-endian. The owner frees `samples`. */
typedef struct raster {
    int64_t height, width, channels;
    int bit_depth; /* 8 or 16 */
    uint8_t *samples;
} raster;

/* Allocates the samples, unless the picture passes the size limit. */
bool raster_allocate(raster *pixels);
uint8_t *raster_row(const raster *pixels, int64_t row);

/* Six bytes, with the terminator. */
#define EXIF_PREFIX "Exif\0"

/* The orientation, 1 to 8, in EXIF data that has the prefix; 1 (upright) if there is none. */
int exif_orientation(const uint8_t *bytes, unsigned size);

bool raster_to_array(const raster *pixels, int orientation, array *upright);

/* Rounds and clips the values to their bit depth, then scales them down to `max_bit_depth`. */
bool raster_from_array(const array *values, int max_bit_depth, raster *pixels);

#endif
