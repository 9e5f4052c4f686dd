#include "runtime/programs.h"

#include "platform/clock.h"
#include "platform/environment.h"
#include "platform/process.h"
#include "runtime/driver.h"
#include "runtime/stack.h"
#include "runtime/state.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONG_WAIT_MS = 1500
};

void clp_init_programs(clp_programs *programs, const clpool_options *options) {
    *programs = (clp_programs){.lock = CLP_MUTEX_INIT};
    clp_init_disk_cache(&programs->cache, options);
}

/* Needs the lock. A new program is not built yet. NULL if memory ran out. */
static clp_program *find_or_add(clp_programs *programs, const clp_kernel_source *source,
                                const char *defines) {
    for (clp_program *program = programs->all; program; program = program->next)
        if (program->source == source && strcmp(program->defines, defines) == 0)
            return program;
    size_t defines_size = strlen(defines) + 1;
    clp_program *program = malloc(sizeof *program + defines_size);
    if (!program)
        return NULL;
    *program = (clp_program){.next = programs->all, .source = source, .lock = CLP_MUTEX_INIT};
    memcpy(program->defines, defines, defines_size);
    programs->all = program;
    return program;
}

typedef struct compilation {
    const clp_programs *programs;
    clp_program *program;
    clp_build_cost *cost;
} compilation;

/* Once in a process, and only to a person. Drivers go on compiling at the first launch, so the wait
 * is several times what has been counted. */
static void explain_wait(double milliseconds) {
    static atomic_llong waited;
    long long before = atomic_fetch_add(&waited, (long long)milliseconds);
    if (before < LONG_WAIT_MS && before + (long long)milliseconds >= LONG_WAIT_MS &&
        clp_is_terminal(stderr) && !clp_environment("CLPOOL_VERBOSE"))
        fputs("clpool: compiling kernels for their first use; later runs load them from a cache\n",
              stderr);
}

/* Needs the program's lock. After a failure there is no kernel. */
static clpool_status build(clpool_runtime *none, const void *call, const clpool_launch *launch) {
    (void)none, (void)launch;
    const compilation *asked = call;
    const clp_programs *programs = asked->programs;
    clp_program *program = asked->program;
    clp_build_cost *cost = asked->cost;
    double start = clp_now_ms();
    CLP_TRY(clp_build_executable(&programs->compiler, &programs->cache, program->source,
                                 program->defines, &program->executable, &cost->compiled));
    cost->milliseconds = clp_now_ms() - start;
    explain_wait(cost->compiled ? cost->milliseconds : 0);
    program->compiled = cost->compiled;
    program->unsaved = cost->compiled && programs->cache.path[0];
    return CLPOOL_OK;
}

clpool_status clp_get_program(clpool_runtime *runtime, const clp_kernel_source *source,
                              const char *defines, bool again, clp_program **program,
                              clp_build_cost *cost) {
    clp_programs *programs = &runtime->programs;
    *cost = (clp_build_cost){0};
    clp_lock(&programs->lock);
    clp_program *found = find_or_add(programs, source, defines);
    clp_unlock(&programs->lock);
    if (!found)
        return CLP_OUT_OF_HOST_MEMORY();

    clp_lock(&found->lock);
    clpool_status status = CLPOOL_OK;
    if (found->refused && !again)
        status =
            CLP_FAIL(CLPOOL_BUILD_FAILED, "the driver did not compile the kernel %s", source->name);
    else if (!found->executable.kernel)
        status = clp_enter_compiler(build, &(compilation){programs, found, cost});
    found->refused = status == CLPOOL_BUILD_FAILED;
    clp_unlock(&found->lock);
    *program = status == CLPOOL_OK ? found : NULL;
    return status;
}

static clpool_status store(clpool_runtime *none, const void *call, const clpool_launch *launch) {
    (void)none, (void)launch;
    const compilation *asked = call;
    clp_save_executable(&asked->programs->compiler, &asked->programs->cache,
                        &asked->program->executable);
    return CLPOOL_OK;
}

/* PoCL compiles again for a binary. */
static void save(const clp_programs *programs, clp_program *program) {
    clp_enter_compiler(store, &(compilation){programs, program, NULL});
}

void clp_save_program(clp_programs *programs, clp_program *program) {
    if (atomic_exchange(&program->unsaved, false))
        save(programs, program);
}

static void add_launched(clp_programs *programs, clp_program *program) {
    clp_lock(&programs->lock);
    program->next_launched = programs->launched;
    programs->launched = program;
    clp_unlock(&programs->lock);
}

void clp_save_program_after(clp_programs *programs, clp_program *program, cl_event launch) {
    if (!atomic_exchange(&program->unsaved, false))
        return;
    if (clRetainEvent(launch) != CL_SUCCESS) {
        save(programs, program);
        return;
    }
    program->first_launch = launch;
    add_launched(programs, program);
}

/* Takes the whole list, so that no two threads save one program, and puts back what must wait. */
static void save_launched(clp_programs *programs, bool pending_too) {
    clp_lock(&programs->lock);
    clp_program *program = atomic_exchange(&programs->launched, NULL);
    clp_unlock(&programs->lock);
    for (clp_program *next; program; program = next) {
        next = program->next_launched;
        if (pending_too || clp_has_ended(program->first_launch)) {
            save(programs, program);
            clReleaseEvent(program->first_launch);
        } else {
            add_launched(programs, program);
        }
    }
}

void clp_save_launched_programs(clp_programs *programs) {
    if (programs->launched)
        save_launched(programs, false);
}

typedef struct clp_verdict {
    struct clp_verdict *next;
    clp_cache_key key;
    bool right;
} clp_verdict;

/* Without the memory, the proof is only made again. */
static void add_verdict(clp_programs *programs, clp_cache_key key, bool right) {
    clp_verdict *verdict = malloc(sizeof *verdict);
    if (!verdict)
        return;
    clp_lock(&programs->lock);
    *verdict = (clp_verdict){programs->verdicts, key, right};
    programs->verdicts = verdict;
    clp_unlock(&programs->lock);
}

bool clp_find_verdict(clp_programs *programs, clp_cache_key key, bool loaded, bool *right) {
    clp_lock(&programs->lock);
    const clp_verdict *verdict = programs->verdicts;
    clp_unlock(&programs->lock);
    for (; verdict; verdict = verdict->next)
        if (verdict->key.high == key.high && verdict->key.low == key.low) {
            *right = verdict->right;
            return true;
        }
    size_t size;
    unsigned char *stored = loaded ? clp_load_binary(&programs->cache, key, &size) : NULL;
    if (!stored)
        return false;
    add_verdict(programs, key, *right = *stored);
    free(stored);
    return true;
}

void clp_keep_verdict(clp_programs *programs, clp_cache_key key, bool right) {
    add_verdict(programs, key, right);
    clp_store_binary(&programs->cache, key, &(unsigned char){right}, 1);
}

void clp_destroy_programs(clp_programs *programs) {
    for (clp_verdict *verdict = programs->verdicts, *next; verdict; verdict = next) {
        next = verdict->next;
        free(verdict);
    }
    save_launched(programs, true);
    for (clp_program *program = programs->all, *next; program; program = next) {
        next = program->next;
        clp_save_program(programs, program);
        clp_release_executable(&program->executable);
        clp_destroy_mutex(&program->lock);
        free(program);
    }
    clp_destroy_mutex(&programs->lock);
}
