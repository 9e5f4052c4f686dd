#include "tuned.h"

#include <stdio.h>

static text record;

path tuning_path(void) {
    return scratch("tuning.txt");
}

text read_text(path file) {
    text contents = {0};
    read_file(file, contents.bytes, sizeof contents.bytes - 1);
    return contents;
}

text for_this_device(const char *pattern) {
    const clpool_device *device = clpool_runtime_device(runtime);
    text made = {0};
    size_t used = 0;
    for (const char *mark; (mark = strstr(pattern, "THIS |")); pattern = mark + strlen("THIS")) {
        used += (size_t)snprintf(made.bytes + used, sizeof made.bytes - used,
                                 "%.*s%s; %s; driver %s; %d units", (int)(mark - pattern), pattern,
                                 device->name, device->platform, device->driver_version,
                                 device->compute_units);
        ck_assert_uint_lt(used, sizeof made.bytes);
    }
    snprintf(made.bytes + used, sizeof made.bytes - used, "%s", pattern);
    return made;
}

static void keep_record(const clpool_profile *profile, void *user_data) {
    (void)user_data;
    snprintf(record.bytes, sizeof record.bytes, "[%s] %s", profile->variant, profile->details);
}

void reopen(void) {
    replace_runtime((clpool_options){.tuning_file = tuning_path().text, .on_profile = keep_record});
}

void reopen_with(const char *pattern) {
    text contents = for_this_device(pattern);
    write_file(tuning_path(), contents.bytes, strlen(contents.bytes));
    reopen();
}

const char *latest_record(void) {
    ck_assert_ok(clpool_finish(runtime));
    return record.bytes;
}

const char *run_job(void) {
    ck_assert_ok(pool_job(&work, NULL));
    ck_assert(job_is_right(&work));
    return latest_record();
}
