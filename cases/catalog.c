/* The families, and the search of their tables. */
#include "cases.h"

#include <stdio.h>
#include <string.h>

extern const case_family pool_cases, split_cases, conv_cases, roi_cases, loop_cases, resample_cases,
    matmul_cases;

static const case_family *const families[] = {&pool_cases,   &split_cases, &conv_cases,
                                              &roi_cases,    &loop_cases,  &resample_cases,
                                              &matmul_cases, NULL};

const layer_case *case_at(case_use use, size_t position) {
    for (const case_family *const *family = families; *family; family++)
        for (const layer_case *row = (*family)->cases; row->name; row++)
            if (row->uses & use && position-- == 0)
                return row;
    return NULL;
}

const layer_kind *find_kind(const char *name, const case_family **family) {
    for (const case_family *const *each = families; *each; each++)
        for (const layer_kind *kind = (*each)->kinds; kind->name; kind++)
            if (strcmp(kind->name, name) == 0) {
                if (family)
                    *family = *each;
                return kind;
            }
    return NULL;
}

/* Training's pass does more than inference's, so it stands for the operation. */
const layer_step *find_step(const case_family *family, const layer_kind *kind,
                            const char *operation) {
    for (const layer_step *step = kind->steps; step->pass; step++)
        if (step->pass >= PASS_FORWARD &&
            strcmp(family->operation_name(step->operation), operation) == 0)
            return step;
    return NULL;
}

static const layer_kind *first_kind_with(const case_family *family, const char *operation) {
    for (const layer_kind *kind = family->kinds; kind->name; kind++)
        if (find_step(family, kind, operation))
            return kind;
    return NULL;
}

const case_family *find_family(const char *operation) {
    const case_family *const *family = families;
    while (*family && !first_kind_with(*family, operation))
        family++;
    return *family;
}

bool is_meant_for(const layer_case *row, const char *operation, const char *variant) {
    char name[256];
    snprintf(name, sizeof name, "%s/%s", operation, variant ? variant : "");
    return row->meant_for && strstr(name, row->meant_for);
}

static layer_case vary(const layer_case *row, case_use use, size_t variation) {
    layer_case varied = *row;
    if (variation & 1)
        varied.layout = row->layout ? CLPOOL_CHANNELS_FIRST : CLPOOL_CHANNELS_LAST;
    if (variation & 2)
        varied.window.index_format = CLPOOL_INDEX_WINDOW;
    if (use == FOR_GPU && row->gpu_batch)
        varied.shape[0] = row->gpu_batch;
    return varied;
}

bool find_case(case_use use, const char *operation, const char *variant, size_t position,
               layer_case *found) {
    const case_family *family = find_family(operation);
    size_t variations = use == FOR_SELFTEST ? 4 : 1;
    for (int tier = 0; family && tier < 3; tier++)
        for (const layer_case *row = family->cases; row->name; row++) {
            int its_tier = is_meant_for(row, operation, variant) ? 0 : row->meant_for ? 2 : 1;
            if (!(row->uses & use) || its_tier != tier)
                continue;
            if (position < variations) {
                *found = vary(row, use, position);
                found->kind = first_kind_with(family, operation)->name;
                return true;
            }
            position -= variations;
        }
    return false;
}
