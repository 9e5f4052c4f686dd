#include "platform/threads.h"

#include <process.h>
#include <windows.h>

_Static_assert(sizeof(clp_mutex) == sizeof(SRWLOCK), "a mutex is an SRWLOCK");
_Static_assert(sizeof(clp_condition) == sizeof(CONDITION_VARIABLE), "likewise a condition");

void clp_lock(clp_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void clp_unlock(clp_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void clp_destroy_mutex(clp_mutex *mutex) {
    (void)mutex;
}

void clp_wait(clp_condition *condition, clp_mutex *mutex) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void clp_wake_all(clp_condition *condition) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

void clp_destroy_condition(clp_condition *condition) {
    (void)condition;
}

/* The program's own header sets it. */
int64_t clp_default_stack_bytes(void) {
    const IMAGE_DOS_HEADER *program = (const void *)GetModuleHandleW(NULL);
    const IMAGE_NT_HEADERS *header = (const void *)((const char *)program + program->e_lfanew);
    return (int64_t)header->OptionalHeader.SizeOfStackReserve;
}

int64_t clp_stack_left(void) {
    ULONG_PTR low, high;
    GetCurrentThreadStackLimits(&low, &high);
    uintptr_t left = (uintptr_t)&low - low;
    return left < high - low ? (int64_t)left : INT64_MAX;
}

typedef struct task {
    void *(*function)(void *);
    void *context;
} task;

static unsigned __stdcall run_task(void *given) {
    const task *own = given;
    own->function(own->context);
    return 0;
}

bool clp_run_on_new_thread(void *function(void *), void *context, int64_t stack_bytes) {
    task given = {function, context};
    HANDLE thread = (HANDLE)_beginthreadex(NULL, (unsigned)stack_bytes, run_task, &given,
                                           STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread)
        return false;
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
    return true;
}
