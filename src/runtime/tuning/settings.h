/* What tuning chooses for a call, and its text: "cpu_rows strip=2", or "default". */
#ifndef CLP_TUNING_SETTINGS_H
#define CLP_TUNING_SETTINGS_H

#include <stddef.h>

#include "runtime/tuning/knobs.h"

enum {
    CLP_MAX_KNOB_VALUES = 4
};

/* Names are stored in users' files, so one is never given another meaning. */
typedef struct clp_knob_range {
    const char *name;
    int count;
    int32_t values[CLP_MAX_KNOB_VALUES];
} clp_knob_range;

extern const clp_knob_range clp_knob_ranges[CLP_KNOB_COUNT];

typedef struct clp_setting {
    char variant[32]; /* "" leaves everything to the usual rules */
    clp_knobs knobs;
} clp_setting;

typedef struct clp_setting_text {
    char text[128];
} clp_setting_text;

clp_setting_text clp_write_setting(const clp_setting *setting);

/* Takes the first word for the variant, and skips later ones that are no knob with such a value. */
clp_setting clp_read_setting(const char *text, size_t length);

#endif
