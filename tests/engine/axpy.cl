/* z = activation(a * x + y). A work-item makes RUN elements.
 *
 * Macros: ACTIVATION, DTYPE, LANES, ON_CPU, RUN, WIDE_OFFSETS, WIDE_VALUES. With FORGETS_A, it is
 * wrong unless a is 1, and with FORGETS_EPILOGUE, unless there is none. */
#include "../../kernels/lib/epilogue.h"
#include "axpy_arguments.h"

kernel void axpy(global const stored *x, global const stored *y, global stored *z,
                 const axpy_arguments a) {
    for (offset i = get_global_id(0) * RUN; i < (get_global_id(0) + 1) * RUN && i < a.length; i++) {
        values sum =
            (FORGETS_A ? 1 : REAL(a.scalars.a)) * widen(x[a.offsets[0] + i * a.strides[0]]) +
            widen(y[a.offsets[1] + i * a.strides[1]]);
        z[a.offsets[2] + i * a.strides[2]] =
            narrow(FORGETS_EPILOGUE ? sum : activate(sum, open_activation(&a.epilogue)));
    }
}
