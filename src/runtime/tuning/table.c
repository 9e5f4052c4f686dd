#include "runtime/tuning/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "platform/environment.h"
#include "platform/files.h"
#include "runtime/driver.h"
#include "runtime/stack.h"
#include "runtime/state.h"

enum {
    BATCH_REACH = 8 /* further off, what fits in the cache and fills the cores is another matter */
};

typedef struct clp_tuning_row {
    struct clp_tuning_row *older;
    clp_entry entry;
    bool unsaved;
    char remark[96];
    char problem[];
} row;

void clp_init_tuning(clp_tuning_table *table) {
    *table = (clp_tuning_table){.lock = CLP_MUTEX_INIT};
}

void clp_destroy_tuning(clp_tuning_table *table) {
    for (row *each = table->newest, *older; each; each = older) {
        older = each->older;
        free(each);
    }
    clp_destroy_mutex(&table->lock);
}

static row *add_row(clp_tuning_table *table, const clp_entry *entry) {
    size_t length = entry->problem.length;
    row *added = calloc(1, sizeof *added + length);
    if (!added)
        return NULL;
    memcpy(added->problem, entry->problem.start, length);
    added->entry = (clp_entry){.device = clp_slice_of(table->device.text),
                               .problem = {added->problem, length},
                               .batch = entry->batch,
                               .setting = entry->setting};
    added->older = table->newest;
    return table->newest = added;
}

static bool is_own(const clp_tuning_table *table, const clp_entry *entry) {
    return clp_slices_match(entry->device, clp_slice_of(table->device.text));
}

clpool_status clp_load_tuning(clp_tuning_table *table, const clpool_options *options,
                              const clpool_device *device) {
    table->device = clp_key_of_device(device);
    CLP_TRY(clp_locate_tuning(options, table->path));
    clp_tuning_contents contents;
    if (clp_read_tuning(table->path, &contents) != CLPOOL_OK && clp_is_verbose())
        fprintf(stderr, "clpool: %s\n", clpool_last_error());
    clpool_status status = CLPOOL_OK;
    for (size_t i = 0; i < contents.parsed.count && status == CLPOOL_OK; i++) {
        const clp_entry *entry = &contents.parsed.entries[i];
        if (is_own(table, entry) && !add_row(table, entry))
            status = CLP_OUT_OF_HOST_MEMORY();
    }
    clp_free_tuning(&contents);
    return status;
}

bool clp_has_tuning(clp_tuning_table *table) {
    clp_lock(&table->lock);
    bool any = table->newest;
    clp_unlock(&table->lock);
    return any;
}

clp_setting clp_look_up_setting(clp_tuning_table *table, const char *problem, int64_t batch) {
    clp_setting found = {0};
    clp_slice wanted = clp_slice_of(problem);
    double nearest = INFINITY;
    clp_lock(&table->lock);
    for (const row *each = table->newest; each; each = each->older) {
        double stored = (double)each->entry.batch;
        double ratio = fmax(stored, (double)batch) / fmin(stored, (double)batch);
        if (ratio <= BATCH_REACH && ratio < nearest &&
            clp_slices_match(each->entry.problem, wanted)) {
            nearest = ratio;
            found = each->entry.setting;
        }
    }
    clp_unlock(&table->lock);
    return found;
}

static row *find_unsaved(const clp_tuning_table *table, const clp_entry *entry) {
    for (row *each = table->newest; each; each = each->older)
        if (each->unsaved && each->entry.batch == entry->batch &&
            clp_slices_match(each->entry.problem, entry->problem))
            return each;
    return NULL;
}

clpool_status clp_adopt_setting(clp_tuning_table *table, const char *problem, int64_t batch,
                                const clp_setting *setting, double default_ms, double tuned_ms) {
    clp_entry entry = {.problem = clp_slice_of(problem), .batch = batch};
    clp_lock(&table->lock);
    row *adopted = find_unsaved(table, &entry);
    if (adopted || (adopted = add_row(table, &entry))) {
        adopted->entry.setting = *setting;
        adopted->unsaved = true;
        /* Whole numbers read the same in every locale. */
        snprintf(adopted->remark, sizeof adopted->remark, "%.0f us, default %.0f us, clpool %s",
                 1e3 * tuned_ms, 1e3 * default_ms, clpool_version());
        table->serial++;
    }
    clp_unlock(&table->lock);
    return adopted ? CLPOOL_OK : CLP_OUT_OF_HOST_MEMORY();
}

/* Copies every byte but the lines that new rows replace, and then adds those rows. */
static void merge(FILE *file, const clp_tuning_contents *old, void *context) {
    const clp_tuning_table *table = context;
    const char *kept = old->size ? old->bytes : "", *end = kept + old->size;
    const char *newline = memchr(kept, '\r', old->size) ? "\r\n" : "\n";
    for (size_t i = 0; i < old->parsed.count; i++) {
        const clp_entry *entry = &old->parsed.entries[i];
        if (!is_own(table, entry) || !find_unsaved(table, entry))
            continue;
        fwrite(kept, 1, (size_t)(entry->line.start - kept), file);
        kept = entry->line.start + entry->line.length;
    }
    fwrite(kept, 1, (size_t)(end - kept), file);
    if (kept < end && old->size && old->bytes[old->size - 1] != '\n')
        fputs(newline, file);
    if (!old->parsed.has_header)
        clp_write_tuning_header(file, newline);
    for (const row *each = table->newest; each; each = each->older)
        if (each->unsaved)
            clp_write_entry(file, &each->entry, each->remark, newline);
}

static clpool_status save(clpool_runtime *runtime, const void *call, const clpool_launch *launch) {
    (void)call, (void)launch;
    CLP_TRY(clp_check_launch(runtime, NULL));
    clp_tuning_table *table = &runtime->tuning;
    if (!*table->path)
        return CLP_FAIL(CLPOOL_IO_ERROR,
                        "there is no tuning file: it is turned off, or none of "
                        "CLPOOL_TUNING_FILE, " CLP_USER_CONFIG_VARIABLES " is set");
    clp_lock(&table->lock);
    clpool_status status = clp_rewrite_tuning(table->path, merge, table);
    for (row *each = table->newest; each && status == CLPOOL_OK; each = each->older)
        each->unsaved = false;
    clp_unlock(&table->lock);
    return status;
}

clpool_status clpool_tuning_save(clpool_runtime *runtime) {
    return clp_enter("tuning_save", save, runtime, NULL, NULL);
}

static clpool_status describe(const clpool_runtime *runtime, clpool_tuning_file *file) {
    CLP_TRY(clp_check_launch(runtime, NULL));
    if (!file)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "file is NULL");
    clp_tuning_contents contents;
    clpool_status status = clp_read_tuning(runtime->tuning.path, &contents);
    *file = (clpool_tuning_file){.unreadable_lines = (int64_t)contents.parsed.unreadable_lines};
    memcpy(file->path, runtime->tuning.path, sizeof file->path);
    for (size_t i = 0; i < contents.parsed.count; i++)
        file->entries += is_own(&runtime->tuning, &contents.parsed.entries[i]);
    file->other_entries = (int64_t)contents.parsed.count - file->entries;
    clp_free_tuning(&contents);
    return status;
}

clpool_status clpool_tuning_info(const clpool_runtime *runtime, clpool_tuning_file *file) {
    return clp_blame("tuning_info", describe(runtime, file));
}
