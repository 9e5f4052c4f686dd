/* The choice of a variant and its knobs, which every family of operations makes as it plans. */
#ifndef CLP_ENGINE_CHOICE_H
#define CLP_ENGINE_CHOICE_H

#include <clpool/runtime.h>

#include "engine/tuning_key.h"
#include "tuning/settings.h"

/* A call that tuning makes, with this setting in place of the stored one. */
typedef struct clp_trial {
    clp_setting setting;
    int64_t serial;
    bool plan_only, wants_key;
    /* Planning fills in the rest. */
    const char *chosen;   /* the first variant */
    uint64_t fingerprint; /* the same for settings that come to the same launches */
    char *key;            /* if wanted; to be freed */
    int64_t batch;
} clp_trial;

static inline bool clp_only_plans(const clp_trial *trial) {
    return trial && trial->plan_only;
}

/* What a plan's key must hold, for a change of tuning to make a new plan. `trial` may be NULL. */
int64_t clp_tuning_serial(clpool_runtime *runtime, const clp_trial *trial);

/* What overrides the usual choice for a call. */
typedef struct clp_guide {
    const char *forced;
    clp_setting tuned;
    clp_trial *trial;
    const char
        *foreign_unsupported; /* NULL, or why no variant for another kind of device can run */
} clp_guide;

clpool_status clp_find_guide(clpool_runtime *runtime, const clpool_launch *launch, clp_trial *trial,
                             clp_key_writer *write_key, const void *call, clp_guide *guide);

/* A family's variants for one problem, best first. The last is "general", which takes anything. */
typedef struct clp_menu {
    void *context;
    /* NULL past the last. A variant is `at_home` on the kind of device that it was written for. */
    const char *(*name)(void *context, size_t position, bool *at_home);
    /* Makes the plan and returns NULL, or returns why it cannot. If `picky`, it is also a reason
     * that a later variant is faster. */
    const char *(*prepare)(void *context, size_t position, const clp_knobs *knobs, bool picky);
} clp_menu;

/* Prepares the forced variant, or else the tuned one if it applies, or else the first that suits.
 * Appends to `details` how it chose. */
clpool_status clp_choose(const clp_menu *menu, const clp_guide *guide, char *details, size_t size);

/* Adds a planned launch to a trial's fingerprint. */
void clp_note_launch(const clp_guide *guide, const void *program, const void *arguments,
                     size_t size, int64_t work_items, int64_t group_size);

#endif
