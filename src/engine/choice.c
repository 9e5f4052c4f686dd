#include "engine/choice.h"

#include <string.h>

#include "ops/catalog.h"
#include "runtime/driver.h"
#include "runtime/hash.h"
#include "runtime/stack.h"
#include "runtime/state.h"

#define APPEND(text, size, ...) snprintf((text) + strlen(text), (size)-strlen(text), __VA_ARGS__)

/* A CPU keeps the private memory of a GPU kernel's whole work-group on one stack. */
enum {
    GPU_GROUP_BYTES = 3 << 19
};

static const clp_knobs no_knobs;

int64_t clp_tuning_serial(clpool_runtime *runtime, const clp_trial *trial) {
    return trial ? trial->serial : runtime->tuning.serial;
}

static clpool_status make_key(clp_key_writer *write_key, const void *call, bool accumulate,
                              char **key, int64_t *batch) {
    size_t length;
    FILE *text = open_memstream(key, &length);
    if (!text)
        return CLP_OUT_OF_HOST_MEMORY();
    *batch = write_key(text, call);
    if (accumulate)
        fputs(" accumulate", text);
    return fclose(text) == 0 ? CLPOOL_OK : CLP_OUT_OF_HOST_MEMORY();
}

clpool_status clp_find_guide(clpool_runtime *runtime, const clpool_launch *launch, clp_trial *trial,
                             clp_key_writer *write_key, const void *call, clp_guide *guide) {
    *guide =
        (clp_guide){.forced = launch->variant,
                    .trial = trial,
                    .foreign_unsupported = clp_stack_obstacle(&runtime->device, GPU_GROUP_BYTES)};
    if (trial) {
        guide->tuned = trial->setting;
        return trial->wants_key
                   ? make_key(write_key, call, launch->accumulate, &trial->key, &trial->batch)
                   : CLPOOL_OK;
    }
    if (launch->variant || !clp_has_tuning(&runtime->tuning))
        return CLPOOL_OK;
    char *key = NULL;
    int64_t batch;
    clpool_status status = make_key(write_key, call, launch->accumulate, &key, &batch);
    if (status == CLPOOL_OK && batch > 0)
        guide->tuned = clp_look_up_setting(&runtime->tuning, key, batch);
    free(key);
    return status;
}

static bool find(const clp_menu *menu, const char *wanted, size_t *position, bool *at_home) {
    const char *name;
    for (*position = 0; (name = menu->name(menu->context, *position, at_home)); ++*position)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

static const char *plan_named(const clp_menu *menu, const clp_guide *guide, size_t position,
                              bool at_home, const clp_knobs *knobs) {
    return !at_home && guide->foreign_unsupported
               ? guide->foreign_unsupported
               : menu->prepare(menu->context, position, knobs, false);
}

static clpool_status force(const clp_menu *menu, const clp_guide *guide, size_t *position) {
    const char *forced = guide->forced;
    bool at_home;
    if (find(menu, forced, position, &at_home)) {
        const char *reason = plan_named(menu, guide, *position, at_home, &no_knobs);
        return reason ? CLP_FAIL(CLPOOL_UNSUPPORTED, "the variant \"%s\" does not apply: %s",
                                 forced, reason)
                      : CLPOOL_OK;
    }
    CLP_TRY(clp_check_variant_name(forced));
    char names[256] = "";
    for (size_t i = 0; i < *position; i++)
        APPEND(names, sizeof names, "%s%s", i ? "; " : "", menu->name(menu->context, i, &at_home));
    return CLP_FAIL(CLPOOL_UNSUPPORTED, "this call has no variant \"%s\", only: %s", forced, names);
}

/* Trials leave out the other kind of device's variants, which are slow to compile and to run. */
static bool follow_tuning(const clp_menu *menu, const clp_guide *guide, size_t *position,
                          char *details, size_t size) {
    const clp_setting *tuned = &guide->tuned;
    if (!*tuned->variant)
        return false;
    bool at_home;
    const char *reason = "this call has no such variant";
    if (find(menu, tuned->variant, position, &at_home))
        reason = guide->trial && !at_home
                     ? "it is for another kind of device"
                     : plan_named(menu, guide, *position, at_home, &tuned->knobs);
    if (reason)
        APPEND(details, size, "; not the tuned %s: %s", tuned->variant, reason);
    else
        APPEND(details, size, "; %s %s", guide->trial ? "tuning tries" : "tuning chose",
               clp_write_setting(tuned).text);
    return !reason;
}

static void take_first_suited(const clp_menu *menu, size_t *position, char *details, size_t size) {
    const char *name, *lead = "not ";
    bool at_home;
    for (*position = 0; (name = menu->name(menu->context, *position, &at_home)); ++*position) {
        if (!at_home)
            continue;
        const char *reason = menu->prepare(menu->context, *position, &no_knobs, true);
        if (!reason)
            return;
        APPEND(details, size, "; %s%s: %s", lead, name, reason);
        lead = "";
    }
}

static void add_to_fingerprint(clp_trial *trial, const void *bytes, size_t size) {
    trial->fingerprint = XXH3_64bits_withSeed(bytes, size, trial->fingerprint);
}

clpool_status clp_choose(const clp_menu *menu, const clp_guide *guide, char *details, size_t size) {
    size_t position;
    if (guide->forced)
        CLP_TRY(force(menu, guide, &position));
    else if (!follow_tuning(menu, guide, &position, details, size))
        take_first_suited(menu, &position, details, size);
    if (guide->trial && !guide->trial->chosen)
        guide->trial->chosen = menu->name(menu->context, position, &(bool){false});
    return CLPOOL_OK;
}

void clp_note_launch(const clp_guide *guide, const void *program, const void *arguments,
                     size_t size, int64_t work_items, int64_t group_size) {
    if (!clp_only_plans(guide->trial))
        return;
    const int64_t shape[] = {(int64_t)(intptr_t)program, work_items, group_size};
    add_to_fingerprint(guide->trial, shape, sizeof shape);
    add_to_fingerprint(guide->trial, arguments, size);
}
