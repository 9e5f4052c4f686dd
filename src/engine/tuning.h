/* The search for a call's fastest setting, and the use of what it found. */
#ifndef CLP_ENGINE_TUNING_H
#define CLP_ENGINE_TUNING_H

#include "engine/schedule.h"

/* Gives the planner the runtime's setting for its checked call, if there is one. */
clpool_status clp_find_tuning(clp_planner *planner, const clp_geometry *geometry);

/* For a checked call with checked buffers. Fills in launch->tuning, and has the runtime adopt the
 * winner. */
clpool_status clp_tune(clpool_runtime *runtime, const clp_call *call, const clp_geometry *geometry,
                       const clpool_launch *launch, bool misaligned);

#endif
