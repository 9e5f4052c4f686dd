/* Takes the place of png.c and jpeg.c in a build without their libraries. */
#include "formats.h"
#include "report.h"

static bool refuse(const char *format) {
    return FAIL("this build of clpool has no %s, only .npy; build it with CLPOOL_WITH_PICTURES=ON",
                format);
}

bool decode_png(const uint8_t *bytes, size_t size, array *decoded) {
    (void)bytes, (void)size, (void)decoded;
    return refuse("PNG");
}

bool decode_jpeg(const uint8_t *bytes, size_t size, array *decoded) {
    (void)bytes, (void)size, (void)decoded;
    return refuse("JPEG");
}

bool encode_png(const array *values, FILE *stream) {
    (void)values, (void)stream;
    return refuse("PNG");
}

bool encode_jpeg(const array *values, FILE *stream) {
    (void)values, (void)stream;
    return refuse("JPEG");
}
