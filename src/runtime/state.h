/* What a runtime holds. Each part guards itself; the rest never changes after creation. */
#ifndef CLP_RUNTIME_STATE_H
#define CLP_RUNTIME_STATE_H

#include "runtime/allocator.h"
#include "runtime/plans.h"
#include "runtime/profiler.h"
#include "runtime/programs.h"
#include "runtime/tuning/table.h"

struct clpool_runtime {
    clpool_device device;
    cl_context context;
    cl_command_queue queue;
    clp_programs programs;
    clp_plans plans;
    clp_allocator allocator;
    clp_tuning_table tuning;
    bool allows_winograd;
    bool proves; /* its programs, before their first use */
    atomic_bool ran_gemm;
    clp_profiler *profiler; /* NULL unless someone asked for records */
};

#endif
