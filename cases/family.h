/* What a family's file is written with. */
#ifndef CASES_FAMILY_H
#define CASES_FAMILY_H

#include "cases.h"

#include <stdio.h>
#include <string.h>

#define X(number) SLOT(X, number)
#define Y(number) SLOT(Y, number)
#define GX(number) SLOT(GX, number)
#define GY(number) SLOT(GY, number)
#define GGX(number) SLOT(GGX, number)
#define GGY(number) SLOT(GGY, number)
#define HX(number) SLOT(HX, number)

#define NHWC .layout = CLPOOL_CHANNELS_LAST
#define SQUARE(k, s, p)                                                                            \
    .rank = 2, .size = {k, k}, .stride = {s, s}, .pad_low = {p, p}, .pad_high = {p, p}

#define CUBE(k, s, p)                                                                              \
    .rank = 3, .size = {k, k, k}, .stride = {s, s, s}, .pad_low = {p, p, p}, .pad_high = {p, p, p}

/* These append a tensor to the layer, and return it. */
clpool_layer_tensor *add_input(case_layer *layer, const char *name, clpool_tensor description);
clpool_layer_tensor *add_output(case_layer *layer, const char *name, clpool_tensor description);

/* These leave the cause of a failure in the layer. */
#define REFUSE(layer, ...) (snprintf((layer)->error, CASE_MESSAGE_SIZE, __VA_ARGS__), false)
static inline bool is_described(case_layer *layer, clpool_status status) {
    return status == CLPOOL_OK || REFUSE(layer, "%s", clpool_last_error());
}

/* Gives each setting the number after its key, or 1 if that has no "=". The keys end with NULL. */
bool read_settings(case_layer *layer, const char *const *keys);

static inline uint64_t next_noise(uint64_t state) {
    return state * 6364136223846793005U + 1442695040888963407U;
}

/* An argument for the library: NULL if the layer lacks it. */
static inline const clpool_tensor *view_at(const case_call *call, int arg) {
    return call->args[arg].view.rank ? &call->args[arg].view : NULL;
}

#endif
