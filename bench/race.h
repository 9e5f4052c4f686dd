/* Times contenders in turns, so that a noisy machine slows them alike. */
#ifndef BENCH_RACE_H
#define BENCH_RACE_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct contender {
    double (*run)(const struct contender *self); /* to its end; returns its milliseconds */
    void *context;
    int number;    /* for run() */
    pid_t spinner; /* a process whose threads spin for a while after its turn, or 0 */
    int rounds;    /* it may get fewer */
    int calls;     /* for run() to make back to back, which returns the time of one */
    /* Results. */
    double ms;     /* the median, or the best */
    double spread; /* the interquartile range over the median */
} contender;

/* A contender whose rounds would take more than `budget_ms` gets fewer, evenly spaced. */
void race(contender *contenders, int count, double budget_ms, bool takes_best);

/* Until no other thread of the process is running, or for a quarter of a second. */
void wait_for_idle_threads(pid_t process);

#endif
