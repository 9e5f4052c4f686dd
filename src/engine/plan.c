#include "engine/plan.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

clp_kernel *clp_add_kernel(clp_plan *plan, const clp_kernel_source *source) {
    clp_kernel *kernel = &plan->kernels[plan->kernel_count++];
    *kernel = (clp_kernel){.source = source};
    return kernel;
}

void clp_define(clp_plan *plan, const char *name, int64_t value) {
    clp_define_for(&plan->kernels[plan->kernel_count - 1], name, value);
}

void clp_define_for(clp_kernel *kernel, const char *name, int64_t value) {
    size_t used = strlen(kernel->defines);
    snprintf(kernel->defines + used, sizeof kernel->defines - used, " -D%s=%" PRId64, name, value);
}

int64_t clp_fit_group(const clpool_device *device, int64_t wanted) {
    while (wanted > device->max_work_group_size && wanted > 1)
        wanted /= 2;
    return wanted;
}
