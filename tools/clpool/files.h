/* Loading and saving arrays. Failures name the file. */
#ifndef COMMAND_FILES_H
#define COMMAND_FILES_H

#include "formats.h"

/* A .npy array, PNG or JPEG, whatever its name. */
bool load_array(const char *path, array *loaded);
/* See decode_npy_indices. */
bool load_indices(const char *path, array *loaded);

/* Chooses by the name's ending; a name without one gets .npy. */
bool choose_encoder(const char *path, encoder **encode);

typedef struct output {
    const char *path;
    encoder *encode;
    array values; /* borrowed */
} output;

/* Replaces no file until all are safely written. */
bool save_outputs(const output *outputs, size_t count);

/* Whether saving to one path would replace the other, which need not exist yet. */
bool same_file(const char *one, const char *other);

#endif
