/* PNG files, through libpng. No gamma or colour profile is applied. */
#include "formats.h"
#include "raster.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

/* Deflate cannot shrink data by more. */
enum {
    MAX_COMPRESSION = 1032,
};

typedef struct source {
    const uint8_t *next;
    size_t left;
} source;

static void on_error(png_structp png, const char *message) {
    record_failure("%s: %s", (const char *)png_get_error_ptr(png), message);
    png_longjmp(png, 1);
}

/* Warnings are about profiles and other chunks that do not change the samples. */
static void on_warning(png_structp png, const char *message) {
    (void)png;
    (void)message;
}

static void on_read(png_structp png, uint8_t *bytes, size_t count) {
    source *from = png_get_io_ptr(png);
    if (count > from->left)
        png_error(png, "the file is cut short");
    memcpy(bytes, from->next, count);
    from->next += count;
    from->left -= count;
}

/* libpng would call a picture with a side of over a million invalid. Ours limits the pixels. */
static void lift_limit_on_sides(png_structp png) {
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
}

static bool read_pixels(png_structp png, png_infop info, source *from, raster *pixels) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, from, on_read);
    lift_limit_on_sides(png);
    png_read_info(png, info);
    uint32_t height = png_get_image_height(png, info), width = png_get_image_width(png, info);
    if ((uint64_t)height * png_get_rowbytes(png, info) / MAX_COMPRESSION > from->left)
        return FAIL("the file is too short for a PNG %u high and %u wide", height, width);

    png_set_expand(png); /* palettes to RGB, tRNS to alpha, and 1 to 4 bits to 8 */
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    *pixels =
        (raster){height, width, png_get_channels(png, info), png_get_bit_depth(png, info), NULL};
    if (!raster_allocate(pixels))
        return false;
    for (int pass = 0; pass < passes; pass++)
        for (int64_t row = 0; row < pixels->height; row++)
            png_read_row(png, raster_row(pixels, row), NULL);
    png_read_end(png, info);
    return true;
}

static int read_orientation(png_structp png, png_infop info) {
    /* libexif wants the prefix that the data has in a JPEG, and reads no more than fits there. */
    enum {
        PREFIX_SIZE = sizeof EXIF_PREFIX,
    };
    uint8_t exif[UINT16_MAX] = EXIF_PREFIX, *chunk;
    uint32_t size;
    if (!png_get_eXIf_1(png, info, &size, &chunk))
        return 1;
    size_t kept = size < sizeof exif - PREFIX_SIZE ? size : sizeof exif - PREFIX_SIZE;
    memcpy(exif + PREFIX_SIZE, chunk, kept);
    return exif_orientation(exif, (unsigned)(PREFIX_SIZE + kept));
}

bool decode_png(const uint8_t *bytes, size_t size, array *decoded) {
    raster pixels = {0};
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, "damaged PNG", on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool ok = (info || FAIL("libpng did not start")) &&
              read_pixels(png, info, &(source){bytes, size}, &pixels) &&
              raster_to_array(&pixels, read_orientation(png, info), decoded);
    png_destroy_read_struct(&png, &info, NULL);
    free(pixels.samples);
    return ok;
}

static bool write_pixels(png_structp png, png_infop info, const raster *pixels, FILE *stream) {
    static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                       PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, stream);
    lift_limit_on_sides(png);
    png_set_compression_level(png, 3); /* the default takes seconds on a phone's photograph */
    png_set_IHDR(png, info, (uint32_t)pixels->width, (uint32_t)pixels->height, pixels->bit_depth,
                 colour_types[pixels->channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    for (int64_t row = 0; row < pixels->height; row++)
        png_write_row(png, raster_row(pixels, row));
    png_write_end(png, info);
    return true;
}

bool encode_png(const array *values, FILE *stream) {
    raster pixels = {0};
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, "cannot write a PNG", on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    bool ok = (info || FAIL("libpng did not start")) && raster_from_array(values, 16, &pixels) &&
              write_pixels(png, info, &pixels, stream);
    png_destroy_write_struct(&png, &info);
    free(pixels.samples);
    return ok;
}
