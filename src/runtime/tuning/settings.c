#include "runtime/tuning/settings.h"

#include <stdio.h>
#include <string.h>

#define DEFAULT "default"

const clp_knob_range clp_knob_ranges[CLP_KNOB_COUNT] = {
    [CLP_KNOB_STRIP] = {"strip", 3, {1, 2, 4}},
    [CLP_KNOB_STREAMING] = {"streaming", 2, {0, 1}},
    [CLP_KNOB_RUNS] = {"runs", 4, {1, 4, 16, 64}},
    [CLP_KNOB_GROUP] = {"group", 4, {32, 64, 128, 256}},
};

clp_setting_text clp_write_setting(const clp_setting *setting) {
    clp_setting_text made;
    size_t size = sizeof made.text;
    int used = snprintf(made.text, size, "%s", *setting->variant ? setting->variant : DEFAULT);
    for (int knob = 0; knob < CLP_KNOB_COUNT; knob++)
        if (setting->knobs.set[knob])
            used += snprintf(made.text + used, size - (size_t)used, " %s=%d",
                             clp_knob_ranges[knob].name, setting->knobs.values[knob]);
    return made;
}

static bool is(const char *word, size_t length, const char *expected) {
    return strlen(expected) == length && memcmp(word, expected, length) == 0;
}

static void read_knob(const char *word, size_t length, clp_knobs *knobs) {
    for (int knob = 0; knob < CLP_KNOB_COUNT; knob++) {
        const clp_knob_range *range = &clp_knob_ranges[knob];
        for (int i = 0; i < range->count; i++) {
            char spelling[32];
            snprintf(spelling, sizeof spelling, "%s=%d", range->name, range->values[i]);
            if (is(word, length, spelling)) {
                knobs->set[knob] = true;
                knobs->values[knob] = range->values[i];
            }
        }
    }
}

clp_setting clp_read_setting(const char *text, size_t length) {
    clp_setting setting = {0};
    for (size_t start = 0, end = 0; start < length; start = ++end) {
        while (end < length && text[end] != ' ' && text[end] != '\t')
            end++;
        if (start > 0)
            read_knob(text + start, end - start, &setting.knobs);
        else if (is(text, end, DEFAULT))
            break;
        else
            snprintf(setting.variant, sizeof setting.variant, "%.*s", (int)end, text);
    }
    return setting;
}
