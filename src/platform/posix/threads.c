// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): pthread_getattr_np
#define _GNU_SOURCE
#include "platform/threads.h"

void clp_lock(clp_mutex *mutex) {
    pthread_mutex_lock(mutex);
}

void clp_unlock(clp_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

void clp_destroy_mutex(clp_mutex *mutex) {
    pthread_mutex_destroy(mutex);
}

void clp_wait(clp_condition *condition, clp_mutex *mutex) {
    pthread_cond_wait(condition, mutex);
}

void clp_wake_all(clp_condition *condition) {
    pthread_cond_broadcast(condition);
}

void clp_destroy_condition(clp_condition *condition) {
    pthread_cond_destroy(condition);
}

int64_t clp_default_stack_bytes(void) {
    size_t bytes = 0;
    pthread_attr_t defaults;
    if (pthread_attr_init(&defaults) == 0) {
        pthread_attr_getstacksize(&defaults, &bytes);
        pthread_attr_destroy(&defaults);
    }
    return (int64_t)bytes;
}

typedef struct extent {
    uintptr_t start;
    size_t size;
} extent;

static extent find_own_stack(void) {
    void *start = NULL;
    size_t size = 0;
#ifdef __linux__
    pthread_attr_t own;
    if (pthread_getattr_np(pthread_self(), &own) == 0) {
        pthread_attr_getstack(&own, &start, &size);
        pthread_attr_destroy(&own);
    }
#elif defined(__APPLE__)
    size = pthread_get_stacksize_np(pthread_self());
    start = (char *)pthread_get_stackaddr_np(pthread_self()) - size;
#endif
    return (extent){(uintptr_t)start, size};
}

int64_t clp_stack_left(void) {
    static _Thread_local extent stack;
    static _Thread_local bool asked;
    if (!asked)
        stack = find_own_stack();
    asked = true;
    /* A coroutine's stack lies outside its thread's. */
    uintptr_t left = (uintptr_t)__builtin_frame_address(0) - stack.start;
    return left < stack.size ? (int64_t)left : INT64_MAX;
}

bool clp_run_on_new_thread(void *function(void *), void *context, int64_t stack_bytes) {
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    bool started = pthread_attr_setstacksize(&attributes, (size_t)stack_bytes) == 0 &&
                   pthread_create(&thread, &attributes, function, context) == 0;
    pthread_attr_destroy(&attributes);
    if (started)
        pthread_join(thread, NULL);
    return started;
}
