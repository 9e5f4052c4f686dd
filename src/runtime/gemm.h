/* Matrix products in the workspace. gemm.c is the only file that calls CLBlast. */
#ifndef CLP_RUNTIME_GEMM_H
#define CLP_RUNTIME_GEMM_H

#include "runtime/sequence.h"

/* CLBlast narrows sizes and offsets to int, so its matrices stay within this many bytes. */
#define CLP_GEMM_REACH ((int64_t)1 << 30)

extern const int clp_gemm_version; /* of the headers: 10603 for 1.6.3 */

/* Elements without gaps, `offset` of them into the workspace. */
typedef struct clp_matrix {
    int64_t offset, rows, columns;
    bool column_major;
} clp_matrix;

/* c = a * b, or c += a * b. The type is float32 or float64: CLBlast would sum halves in half. */
typedef struct clp_gemm {
    clpool_dtype dtype;
    clp_matrix a, b, c;
    bool adds;
} clp_gemm;

static inline clp_matrix clp_transposed(clp_matrix m) {
    return (clp_matrix){m.offset, m.columns, m.rows, !m.column_major};
}

/* How much of the workspace's start CLBlast needs for itself, for this product or a smaller one
 * with its matrices anywhere after that. Compiles nothing. CLPOOL_UNSUPPORTED if CLBlast
 * itself declines. */
clpool_status clp_gemm_scratch_bytes(const clpool_runtime *runtime, clp_gemm gemm, int64_t *bytes);

/* CLBlast compiles at the first product. `record` is for the profile, and has no kernel time. */
clpool_status clp_run_gemm(clp_sequence *sequence, const clp_gemm *gemm,
                           const clp_dispatch *record);

/* CLBlast's process-wide cache holds the context of every runtime that has run a product. */
void clp_release_gemm_programs(const clpool_runtime *runtime);

#endif
