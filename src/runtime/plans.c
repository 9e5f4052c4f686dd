#include "runtime/plans.h"

#include "runtime/hash.h"
#include "runtime/state.h"

#include <stdlib.h>
#include <string.h>

typedef struct clp_memo {
    uint64_t hash;
    size_t key_size, plan_size;
    unsigned char bytes[]; /* the key, then the plan */
} clp_memo;

void clp_init_plans(clp_plans *plans) {
    *plans = (clp_plans){.lock = CLP_MUTEX_INIT};
}

void clp_destroy_plans(clp_plans *plans) {
    for (size_t set = 0; set < CLP_PLAN_SETS; set++)
        for (size_t way = 0; way < CLP_PLANS_PER_SET; way++)
            free(plans->sets[set][way]);
    clp_destroy_mutex(&plans->lock);
}

static bool has_key(const clp_memo *memo, uint64_t hash, const void *key, size_t key_size) {
    return memo && memo->hash == hash && memo->key_size == key_size &&
           memcmp(memo->bytes, key, key_size) == 0;
}

/* The key's place in its set, or else the place of the least recently used. */
static size_t find_way(clp_memo *const *set, uint64_t hash, const void *key, size_t key_size) {
    size_t way = 0;
    while (way < CLP_PLANS_PER_SET - 1 && !has_key(set[way], hash, key, key_size))
        way++;
    return way;
}

/* Closes the gap at `way` and puts `memo` first. */
static void promote(clp_memo **set, size_t way, clp_memo *memo) {
    for (; way > 0; way--)
        set[way] = set[way - 1];
    set[0] = memo;
}

bool clp_recall_plan(clpool_runtime *runtime, const void *key, size_t key_size, void *plan,
                     size_t *plan_size) {
    uint64_t hash = XXH3_64bits(key, key_size);
    clp_memo **set = runtime->plans.sets[hash % CLP_PLAN_SETS];
    clp_lock(&runtime->plans.lock);
    size_t way = find_way(set, hash, key, key_size);
    clp_memo *memo = set[way];
    /* find_way() has compared every key but the last. */
    bool found = (way < CLP_PLANS_PER_SET - 1 || has_key(memo, hash, key, key_size)) &&
                 memo->plan_size <= *plan_size;
    if (found) {
        memcpy(plan, memo->bytes + key_size, *plan_size = memo->plan_size);
        promote(set, way, memo);
    }
    clp_unlock(&runtime->plans.lock);
    return found;
}

void clp_remember_plan(clpool_runtime *runtime, const void *key, size_t key_size, const void *plan,
                       size_t plan_size) {
    clp_memo *memo = malloc(sizeof *memo + key_size + plan_size);
    if (!memo)
        return; /* the next such call plans again */
    *memo = (clp_memo){XXH3_64bits(key, key_size), key_size, plan_size};
    memcpy(memo->bytes, key, key_size);
    memcpy(memo->bytes + key_size, plan, plan_size);

    clp_memo **set = runtime->plans.sets[memo->hash % CLP_PLAN_SETS];
    clp_lock(&runtime->plans.lock);
    size_t way = find_way(set, memo->hash, key, key_size);
    free(set[way]);
    promote(set, way, memo);
    clp_unlock(&runtime->plans.lock);
}
