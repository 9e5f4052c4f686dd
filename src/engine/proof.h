/* Drivers miscompile, so on one that the tests have not run, a plan is tried before it is trusted.
 */
#ifndef CLP_ENGINE_PROOF_H
#define CLP_ENGINE_PROOF_H

#include "engine/schedule.h"

typedef enum clp_finding {
    CLP_RIGHT,
    CLP_WRONG,
    CLP_UNTRIED /* no sample gets the same programs */
} clp_finding;

/* Finds whether the programs of the planner's current step are right, unless that is known: those
 * of general against the family's known answer, and any others against general on a smaller call.
 */
clpool_status clp_prove(const clp_planner *planner, const clp_choice *choice, const clp_plan *plan,
                        const clp_task *task, clp_finding *found);

#endif
