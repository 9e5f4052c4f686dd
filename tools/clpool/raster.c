#include "raster.h"

#include <inttypes.h>
#include <libexif/exif-data.h>
#include <math.h>
#include <stdlib.h>

enum {
    MAX_PIXELS = 1 << 28,
};

static int64_t row_bytes(const raster *pixels) {
    return pixels->width * pixels->channels * (pixels->bit_depth / 8);
}

bool raster_allocate(raster *pixels) {
    if (pixels->height < 1 || pixels->width < 1 || pixels->width > MAX_PIXELS / pixels->height)
        return FAIL("the picture is %" PRId64 " high and %" PRId64
                    " wide, but must have 1 to %d pixels",
                    pixels->height, pixels->width, MAX_PIXELS);
    pixels->samples = calloc((size_t)pixels->height, (size_t)row_bytes(pixels));
    return pixels->samples || FAIL("there is not enough memory for the picture");
}

uint8_t *raster_row(const raster *pixels, int64_t row) {
    return pixels->samples + row * row_bytes(pixels);
}

int exif_orientation(const uint8_t *bytes, unsigned size) {
    ExifData *exif = exif_data_new_from_data(bytes, size);
    if (!exif)
        return 1;
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    int orientation = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2
                          ? exif_get_short(entry->data, exif_data_get_byte_order(exif))
                          : 1;
    exif_data_unref(exif);
    return orientation >= 1 && orientation <= 8 ? orientation : 1;
}

static void flip(clpool_tensor *view, int axis) {
    view->offset += (view->shape[axis] - 1) * view->strides[axis];
    view->strides[axis] = -view->strides[axis];
}

/* Describes the samples as the upright CxHxW picture. */
static clpool_tensor upright_view(const raster *pixels, int orientation) {
    clpool_tensor view =
        c_order(CLPOOL_UINT8, 3, (int64_t[]){pixels->height, pixels->width, pixels->channels});
    move_axis(&view, 2, 0);
    if (orientation >= 5)
        move_axis(&view, 2, 1);
    int flips = (orientation - 1) % 4;
    if (flips == 1 || flips == 2)
        flip(&view, 2);
    if (flips >= 2)
        flip(&view, 1);
    return view;
}

static int64_t position_in(const clpool_tensor *view, int64_t channel, int64_t y, int64_t x) {
    return view->offset + channel * view->strides[0] + y * view->strides[1] + x * view->strides[2];
}

bool raster_to_array(const raster *pixels, int orientation, array *upright) {
    clpool_tensor view = upright_view(pixels, orientation);
    if (!array_create(upright, c_order(CLPOOL_FLOAT32, 3, view.shape)))
        return false;
    upright->bit_depth = pixels->bit_depth;
    const uint8_t *samples = pixels->samples;
    float *value = upright->data;
    for (int64_t channel = 0; channel < view.shape[0]; channel++)
        for (int64_t y = 0; y < view.shape[1]; y++)
            for (int64_t x = 0; x < view.shape[2]; x++) {
                int64_t at = position_in(&view, channel, y, x);
                *value++ =
                    (float)(pixels->bit_depth == 8 ? samples[at]
                                                   : samples[2 * at] << 8 | samples[2 * at + 1]);
            }
    return true;
}

static bool picture_view(const clpool_tensor *tensor, clpool_tensor *view) {
    *view = *tensor;
    while (view->rank > 3 && view->shape[0] == 1)
        drop_first_axis(view);
    while (view->rank < 3)
        add_first_axis(view);
    return (view->rank == 3 && view->shape[0] >= 1 && view->shape[0] <= 4) ||
           FAIL("the result is %s, but a picture is CxHxW with 1 to 4 channels; write .npy "
                "instead, or give --channels-last if the input is HxWxC",
                SIZES(tensor->shape, tensor->rank));
}

bool raster_from_array(const array *values, int max_bit_depth, raster *pixels) {
    clpool_tensor view;
    if (!picture_view(&values->tensor, &view))
        return false;
    int depth = values->bit_depth ? values->bit_depth : view.dtype == CLPOOL_UINT16 ? 16 : 8;
    *pixels = (raster){view.shape[1], view.shape[2], view.shape[0],
                       depth < max_bit_depth ? depth : max_bit_depth, NULL};
    if (!raster_allocate(pixels))
        return false;

    double white = (1 << depth) - 1, scale = ((1 << pixels->bit_depth) - 1) / white;
    int64_t clipped = 0;
    uint8_t *byte = pixels->samples;
    for (int64_t y = 0; y < pixels->height; y++)
        for (int64_t x = 0; x < pixels->width; x++)
            for (int64_t channel = 0; channel < pixels->channels; channel++) {
                double value = array_value(values, position_in(&view, channel, y, x));
                value = view.dtype == CLPOOL_BOOL && value != 0 ? white : value;
                clipped += !(value > -0.5 && value < white + 0.5);
                long sample = lround(fmin(fmax(value, 0), white) * scale);
                if (pixels->bit_depth == 16)
                    *byte++ = (uint8_t)(sample >> 8);
                *byte++ = (uint8_t)sample;
            }
    if (clipped)
        note("%" PRId64 " values were clipped to the picture's range, 0 to %.0f; .npy keeps them",
             clipped, white);
    return true;
}
