/* The programs of a runtime: each built once, and saved to disk at the right moment.
 *
 * PoCL makes machine code for a local size at the first launch, and only a binary taken after that
 * holds it. So a compiled program is saved once its first launch is seen to have completed. */
#ifndef CLP_RUNTIME_PROGRAMS_H
#define CLP_RUNTIME_PROGRAMS_H

#include "platform/threads.h"
#include "runtime/compiler.h"

#include <stdatomic.h>

struct clp_program {
    clp_program *next;
    const clp_kernel_source *source;
    clp_mutex lock; /* held while building, and from setting arguments to enqueuing */
    clp_executable executable;
    bool compiled, refused; /* from source, in this runtime */
    atomic_bool unsaved;    /* compiled here; the thread that clears this sees to the saving */
    clp_program *next_launched;
    cl_event first_launch;
    char defines[];
};

typedef struct clp_programs {
    clp_compiler compiler;
    clp_disk_cache cache;
    clp_mutex lock; /* guards the lists; never held while building or saving */
    clp_program *all;
    _Atomic(clp_program *) launched; /* those to save when their first launch completes */
    struct clp_verdict *verdicts;
} clp_programs;

/* Leaves the compiler for clp_init_compiler(). */
void clp_init_programs(clp_programs *programs, const clpool_options *options);

/* Saves what is still unsaved. */
void clp_destroy_programs(clp_programs *programs);

/* These two do nothing unless the program is unsaved. */
void clp_save_program(clp_programs *programs, clp_program *program);
void clp_save_program_after(clp_programs *programs, clp_program *program, cl_event launch);

/* Saves those whose first launch has completed. With none waiting, this is one atomic load. */
void clp_save_launched_programs(clp_programs *programs);

/* What a proof found. The key is made from those of its programs. A verdict on disk is about the
 * binaries there, so it counts only if they were `loaded`. */
bool clp_find_verdict(clp_programs *programs, clp_cache_key key, bool loaded, bool *right);
void clp_keep_verdict(clp_programs *programs, clp_cache_key key, bool right);

#endif
