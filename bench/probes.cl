/* What the device's memory can do. A work-item takes RUN adjacent vectors of the type VECTOR.
 * CLANG_BUILTINS is as in kernels/lib/compiler.h. */

#define EACH_VECTOR(i)                                                                             \
    for (size_t i = get_global_id(0) * RUN; i < (get_global_id(0) + 1) * RUN; i++)

#if CLANG_BUILTINS
#define STREAM(value, p) __builtin_nontemporal_store(value, p)
#else
#define STREAM(value, p) (*(p) = (value))
#endif

kernel void plain_copy(global const VECTOR *from, global VECTOR *to) {
    EACH_VECTOR (i)
        to[i] = from[i];
}

kernel void streaming_copy(global const VECTOR *from, global VECTOR *to) {
    EACH_VECTOR (i)
        STREAM(from[i], to + i);
}

/* The store never happens, as the buffer holds positive numbers, but keeps the loads alive. A CPU
 * reads two streams faster than one. */
kernel void plain_read(global const VECTOR *from, global VECTOR *to) {
    VECTOR sum = 0;
    size_t first = get_global_id(0) * RUN;
    for (size_t i = first; i < first + (RUN + 1) / 2; i++)
        sum += from[i] + from[i + RUN / 2];
    if (any(sum < 0))
        *to = sum;
}

kernel void plain_write(global const VECTOR *from, global VECTOR *to) {
    EACH_VECTOR (i)
        to[i] = 1;
}

kernel void streaming_write(global const VECTOR *from, global VECTOR *to) {
    EACH_VECTOR (i)
        STREAM((VECTOR)1, to + i);
}

kernel void nothing(global const VECTOR *from, global VECTOR *to) {
}
