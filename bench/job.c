#include "job.h"

extern const family conv_family;
extern const family pooling_family;
extern const family split_family;

static const family *const families[] = {
    &pooling_family,
    &split_family,
    &conv_family,
    NULL,
};

const family *family_of(const workload *row) {
    for (const family *const *each = families; *each; each++)
        if ((*each)->takes(row->op))
            return *each;
    die("workload %s: unknown op \"%s\"", row->name, row->op);
}

bool suits(clpool_status status, const clpool_launch *launch) {
    if (status == CLPOOL_UNSUPPORTED && launch->variant)
        return false;
    must(status);
    return true;
}
