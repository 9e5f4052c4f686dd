#include "schedule.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    MAX_STACKS = 1 << 13,
    MAX_DEPTH = 48
};

typedef struct call_stack {
    uint64_t hash;
    int seen, failed;
} call_stack;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static call_stack stacks[MAX_STACKS];
static int stack_count, most_repeats;
static _Atomic fault_kind current_kind;
static bool in_round;
static const char *first_failed;

void start_schedule(fault_kind kind, int repeats) {
    pthread_mutex_lock(&lock);
    stack_count = 0;
    most_repeats = repeats;
    current_kind = kind;
    pthread_mutex_unlock(&lock);
}

void start_round(void) {
    pthread_mutex_lock(&lock);
    for (int i = 0; i < stack_count; i++)
        stacks[i].seen = 0;
    first_failed = NULL;
    in_round = true;
    pthread_mutex_unlock(&lock);
}

const char *end_round(void) {
    pthread_mutex_lock(&lock);
    in_round = false;
    const char *failed = first_failed;
    pthread_mutex_unlock(&lock);
    return failed;
}

static call_stack *current_stack(void) {
    void *frames[MAX_DEPTH];
    uint64_t hash = 0;
    for (int i = backtrace(frames, MAX_DEPTH); i-- > 0;)
        hash = hash * 0x9e3779b97f4a7c15 + (uintptr_t)frames[i];
    for (call_stack *known = stacks; known < stacks + stack_count; known++)
        if (known->hash == hash)
            return known;
    if (stack_count == MAX_STACKS)
        abort();
    stacks[stack_count] = (call_stack){.hash = hash};
    return &stacks[stack_count++];
}

bool should_fail(const char *function) {
    pthread_mutex_lock(&lock);
    bool fails = in_round && first_failed && faults_last();
    if (in_round && !first_failed) {
        call_stack *stack = current_stack();
        fails = ++stack->seen > stack->failed && stack->failed < most_repeats;
        stack->failed += fails;
        first_failed = fails ? function : NULL;
    }
    pthread_mutex_unlock(&lock);
    return fails;
}

bool faults_last(void) {
    return current_kind == FAULT_LASTING;
}
