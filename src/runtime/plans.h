/* The memo behind clp_recall_plan(): a set-associative table, so that its size is bounded. */
#ifndef CLP_RUNTIME_PLANS_H
#define CLP_RUNTIME_PLANS_H

#include "platform/threads.h"

enum {
    CLP_PLAN_SETS = 512,
    CLP_PLANS_PER_SET = 8,
};

typedef struct clp_plans {
    clp_mutex lock;
    struct clp_memo *sets[CLP_PLAN_SETS][CLP_PLANS_PER_SET]; /* the most recently used first */
} clp_plans;

void clp_init_plans(clp_plans *plans);
void clp_destroy_plans(clp_plans *plans);

#endif
