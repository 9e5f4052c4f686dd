/* A runtime's tuning: its device's entries from the file, and those that it has found since. */
#ifndef CLP_TUNING_TABLE_H
#define CLP_TUNING_TABLE_H

#include <stdatomic.h>

#include "platform/threads.h"
#include "runtime/tuning/file.h"

typedef struct clp_tuning_table {
    char path[CLP_TUNING_PATH_SIZE];
    clp_device_key device;
    clp_mutex lock; /* guards the rows, and is held while saving */
    struct clp_tuning_row *newest;
    _Atomic int64_t serial; /* plans are remembered under it, and a change renews it */
} clp_tuning_table;

void clp_init_tuning(clp_tuning_table *table);
void clp_destroy_tuning(clp_tuning_table *table);

/* A file that cannot be used is no failure, and leaves the table empty. */
clpool_status clp_load_tuning(clp_tuning_table *table, const clpool_options *options,
                              const clpool_device *device);

bool clp_has_tuning(clp_tuning_table *table);

/* The setting for the nearest batch size, if one is near enough, or else the default. */
clp_setting clp_look_up_setting(clp_tuning_table *table, const char *problem, int64_t batch);

clpool_status clp_adopt_setting(clp_tuning_table *table, const char *problem, int64_t batch,
                                const clp_setting *setting, double default_ms, double tuned_ms);

#endif
