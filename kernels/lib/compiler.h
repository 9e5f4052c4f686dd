/* What differs between compilers. Everything else is plain OpenCL C 1.2. Expects:
 *   ON_CPU          1 if the device runs each work-item as a CPU thread would
 *   CLANG_BUILTINS  1 on a driver that is known to take clang's built-ins
 *   THROUGH_NIR     1 on Mesa, which has clang write SPIR-V without optimising it, and does the
 *                   rest in its own form, NIR
 * and takes, optionally:
 *   NO_LLVM_PASSES  clang was told to run no pass, not even its inliner
 *   NO_HINTS        the driver fails on inline assembly, and on hints about branches */
#ifndef CLP_KERNELS_COMPILER_H
#define CLP_KERNELS_COMPILER_H

/* Clang's inliner would copy every struct that is passed by value, and hide from NIR which member
 * an access is to. NIR inlines by itself. */
#if THROUGH_NIR && !defined(NO_LLVM_PASSES)
#define INLINE static inline
#else
#define INLINE static inline __attribute__((always_inline))
#endif

/* Mesa ignores these pragmas, but ends the process on a `do` loop that has one and starts the body
 * of another that has. To keep a loop rolled there, hide its count: launches have one axis. */
#if THROUGH_NIR
#define UNROLL
#define UNROLL_BY_4
#define ROLLED
#define HIDDEN_COUNT(count) ((count) + (int)get_group_id(2))
#else
#define UNROLL _Pragma("unroll")
#define UNROLL_BY_4 _Pragma("unroll 4")
#define ROLLED _Pragma("nounroll")
#define HIDDEN_COUNT(count) (count)
#endif

/* Counts `i` up to a constant, unrolled so that the arrays which it indexes stay in registers. The
 * body must not `break`. NIR unrolls a loop of up to 32 iterations that walks
 * over a whole array. */
#if THROUGH_NIR
#define INNER_COUNT(count) ((count) > 32 ? 16 : (count))
#define OUTER_COUNT(count) (((count)-1) / INNER_COUNT(count) + 1)
#define UNROLLED(i, count)                                                                         \
    for (long i = 0, outer_ = 0, outers_[OUTER_COUNT(count)]; outer_ < OUTER_COUNT(count);         \
         outers_[outer_++] = 0)                                                                    \
        for (long inner_ = 0, inners_[INNER_COUNT(count)]; inner_ < INNER_COUNT(count);            \
             inners_[inner_++] = 0, i++)                                                           \
            if (i < (count))
#else
#define UNROLLED(i, count)                                                                         \
    UNROLL                                                                                         \
    for (int i = 0; i < (count); i++)
#endif

/* CPU runtimes split the standard conversions and vstoreN into pieces, and clang's forms not. */
#if ON_CPU && CLANG_BUILTINS && defined(__clang__)
#define CLANG_VECTORS 1
#define PREFETCH(address, locality) __builtin_prefetch((const void *)(address), 0, locality)
#define RETYPED(type, v) __builtin_astype(v, type)
#define PLAIN(type, count, v) RETYPED(type __attribute__((vector_size(count * sizeof(type)))), v)
#else
#define CLANG_VECTORS 0
#define PREFETCH(address, locality) ((void)0)
#endif

/* HIDE() keeps a variable's value from the optimiser, in a register that suits the constraint. */
#if CLANG_VECTORS && !defined(NO_HINTS)
#define HIDE(constraint, variable) __asm__("" : constraint(variable))
#define RARELY(condition) __builtin_expect((condition), 0)
#else
#define HIDE(constraint, variable)
#define RARELY(condition) (condition)
#endif

/* Without it, newer CPU runtimes split each 16-lane vector in two. */
#if CLANG_VECTORS && __clang_major__ >= 8
#define WHOLE_VECTORS __attribute__((min_vector_width(512)))
#else
#define WHOLE_VECTORS
#endif

#define ROUTINE static WHOLE_VECTORS __attribute__((noinline))

/* Starts a kernel that is work-item ITEM of ITEMS. PoCL compiles three copies of a kernel, but one
 * of a routine that does not ask the driver for those numbers. So where work-items are long, the
 * body is such a routine. `names` lists the parameters. */
#if CLANG_VECTORS && (defined(SERIAL) ? SERIAL : LANES == 16)
#define ITEM item_number
#define ITEMS item_count
#define KERNEL(attributes, name, parameters, names)                                                \
    ROUTINE void name##_body(parameters, size_t ITEM, size_t ITEMS);                               \
    kernel attributes void name(parameters) {                                                      \
        name##_body(names, get_global_id(0), get_global_size(0));                                  \
    }                                                                                              \
    ROUTINE void name##_body(parameters, size_t ITEM, size_t ITEMS)
#else
#define ITEM get_global_id(0)
#define ITEMS get_global_size(0)
#define KERNEL(attributes, name, parameters, names) kernel attributes void name(parameters)
#endif

/* Streamed stores are not ordered with the runtime's signal that the kernel is done. */
INLINE void finish_streams(bool streams) {
#if CLANG_VECTORS && defined(__x86_64__)
    if (streams)
        __builtin_ia32_sfence();
#endif
}

/* A work-group's number in a launch that may have been cut: see `terms` in src/engine/plan.h. */
#define GROUP_NUMBER(size) (get_group_id(0) + get_global_offset(0) / (size))

/* Mesa 25.0 does not count copying a struct as reading it. After `s.a = 1; t = s; s.a = 2;` it has
 * dropped the first store, and likewise in an unrolled loop that assigns what a function returns.
 * So every struct that is assigned, or that initialises another, goes through COPY(), whose store
 * might be to anything and so keeps those before it. That costs scratch memory there, so kernels
 * for GPUs copy member by member instead. Arguments and a function's own result need neither. */
#if THROUGH_NIR
INLINE void keep_stores(void) {
    char spare;
    *(volatile char *)((size_t)&spare + get_group_id(2)) = 0;
}
#define COPY(value) (keep_stores(), value)
#else
#define COPY(value) (value)
#endif

#endif
