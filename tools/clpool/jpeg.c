/* JPEG files, through libjpeg-turbo. */
#include "formats.h"
#include "raster.h"

#include <jpeglib.h>
/* jerror.h depends on the configuration that jpeglib.h brings. */
#include <jerror.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum {
    QUALITY = 95,
    MAX_PIXELS_PER_BYTE = 8 * DCTSIZE2, /* Huffman coding spends a bit or more on each block */
};

typedef struct error_handler {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    const char *context;
} error_handler;

static void on_error(j_common_ptr codec) {
    error_handler *handler = (error_handler *)codec->err;
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    record_failure("%s: %s", handler->context, message);
    longjmp(handler->escape, 1);
}

/* Where data is missing, libjpeg warns and makes pixels up. Other warnings are about harmless
 * faults that cameras' files often have. */
static void on_message(j_common_ptr codec, int level) {
    int code = codec->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                      code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
        on_error(codec);
}

static struct jpeg_error_mgr *handle_errors(error_handler *handler, const char *context) {
    jpeg_std_error(&handler->manager);
    handler->manager.error_exit = on_error;
    handler->manager.emit_message = on_message;
    handler->context = context;
    return &handler->manager;
}

/* Files hold CMYK inverted, as Adobe's programs write it. */
static void cmyk_to_rgb(raster *pixels) {
    const uint8_t *cmyk = pixels->samples;
    uint8_t *rgb = pixels->samples;
    for (int64_t left = pixels->height * pixels->width; left > 0; left--, cmyk += 4)
        for (int channel = 0; channel < 3; channel++)
            *rgb++ = (uint8_t)((cmyk[channel] * cmyk[3] + 127) / 255);
    pixels->channels = 3;
}

static bool read_pixels(j_decompress_ptr codec, const uint8_t *bytes, size_t size, raster *pixels) {
    if (setjmp(((error_handler *)codec->err)->escape))
        return false;
    jpeg_create_decompress(codec);
    jpeg_mem_src(codec, bytes, size);
    jpeg_save_markers(codec, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(codec, TRUE);
    jpeg_calc_output_dimensions(codec);
    *pixels =
        (raster){codec->output_height, codec->output_width, codec->output_components, 8, NULL};
    if (!codec->arith_code &&
        (uint64_t)(pixels->height * pixels->width) / MAX_PIXELS_PER_BYTE > size)
        return FAIL("the file is too short for a JPEG %u high and %u wide", codec->output_height,
                    codec->output_width);
    if (!raster_allocate(pixels))
        return false;
    jpeg_start_decompress(codec);
    while (codec->output_scanline < codec->output_height)
        jpeg_read_scanlines(codec, &(uint8_t *){raster_row(pixels, codec->output_scanline)}, 1);
    if (codec->out_color_space == JCS_CMYK)
        cmyk_to_rgb(pixels);
    return true;
}

/* XMP data has the same marker, and may come first. */
static int read_orientation(j_decompress_ptr codec) {
    for (jpeg_saved_marker_ptr marker = codec->marker_list; marker; marker = marker->next)
        if (marker->data_length >= sizeof EXIF_PREFIX &&
            memcmp(marker->data, EXIF_PREFIX, sizeof EXIF_PREFIX) == 0)
            return exif_orientation(marker->data, marker->data_length);
    return 1;
}

bool decode_jpeg(const uint8_t *bytes, size_t size, array *decoded) {
    raster pixels = {0};
    error_handler handler;
    struct jpeg_decompress_struct codec = {.err = handle_errors(&handler, "cannot read the JPEG")};
    bool ok = read_pixels(&codec, bytes, size, &pixels) &&
              raster_to_array(&pixels, read_orientation(&codec), decoded);
    jpeg_destroy_decompress(&codec);
    free(pixels.samples);
    return ok;
}

static bool write_pixels(j_compress_ptr codec, const raster *pixels, FILE *stream) {
    if (pixels->channels != 1 && pixels->channels != 3)
        return FAIL("a JPEG cannot hold the alpha channel; write .png or .npy instead");
    if (setjmp(((error_handler *)codec->err)->escape))
        return false;
    jpeg_create_compress(codec);
    jpeg_stdio_dest(codec, stream);
    codec->image_height = (JDIMENSION)pixels->height;
    codec->image_width = (JDIMENSION)pixels->width;
    codec->input_components = (int)pixels->channels;
    codec->in_color_space = pixels->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, QUALITY, TRUE);
    /* Colour keeps its full resolution: unpooled pictures are single coloured pixels. */
    codec->comp_info[0].h_samp_factor = codec->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(codec, TRUE);
    while (codec->next_scanline < codec->image_height)
        jpeg_write_scanlines(codec, &(uint8_t *){raster_row(pixels, codec->next_scanline)}, 1);
    jpeg_finish_compress(codec);
    return true;
}

bool encode_jpeg(const array *values, FILE *stream) {
    raster pixels = {0};
    error_handler handler;
    struct jpeg_compress_struct codec = {.err = handle_errors(&handler, "cannot write a JPEG")};
    bool ok = raster_from_array(values, 8, &pixels) && write_pixels(&codec, &pixels, stream);
    jpeg_destroy_compress(&codec);
    free(pixels.samples);
    return ok;
}
