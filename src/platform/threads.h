/* Locks, threads and their stacks. */
#ifndef CLP_PLATFORM_THREADS_H
#define CLP_PLATFORM_THREADS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Neither may move once it has been used. A mutex is not recursive. */
#ifdef _WIN32
/* SRWLOCK and CONDITION_VARIABLE, without the macros of windows.h. */
typedef void *clp_mutex;
typedef void *clp_condition;
#define CLP_MUTEX_INIT NULL
#define CLP_CONDITION_INIT NULL
#else
#include <pthread.h>
typedef pthread_mutex_t clp_mutex;
typedef pthread_cond_t clp_condition;
#define CLP_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define CLP_CONDITION_INIT PTHREAD_COND_INITIALIZER
#endif

void clp_lock(clp_mutex *mutex);
void clp_unlock(clp_mutex *mutex);
void clp_destroy_mutex(clp_mutex *mutex);

/* Gives up the mutex meanwhile. It may return without having been woken. */
void clp_wait(clp_condition *condition, clp_mutex *mutex);
void clp_wake_all(clp_condition *condition);
void clp_destroy_condition(clp_condition *condition);

/* What a new thread gets unless it asks, or 0 if that is not known. */
int64_t clp_default_stack_bytes(void);

/* What the calling thread has left, or INT64_MAX if that is not known. */
int64_t clp_stack_left(void);

/* Waits for it to end. False if no thread could be started. */
bool clp_run_on_new_thread(void *function(void *), void *context, int64_t stack_bytes);

#endif
