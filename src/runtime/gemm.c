#include "runtime/gemm.h"

#include "runtime/driver.h"
#include "runtime/ordering.h"

#include <clblast_c.h>

/* CLBlast passes OpenCL's codes on, and has its own from this one down. */
enum {
    FIRST_OWN_CODE = -1000
};

/* CLBlast fills a process-wide database at its first call, without a lock. Ours is always the one
 * that asks for the size of the scratch. */
static pthread_mutex_t database_lock = PTHREAD_MUTEX_INITIALIZER;

static clpool_status status_of(const char *call, CLBlastStatusCode code) {
    if ((int)code > FIRST_OWN_CODE)
        return clp_driver_status(call, code);
    return CLP_FAIL(CLPOOL_DRIVER_ERROR, "%s failed with CLBlast's code %d", call, (int)code);
}

static CLBlastTranspose transposition(const clp_gemm *gemm, const clp_matrix *factor) {
    return factor->column_major == gemm->c.column_major ? CLBlastTransposeNo : CLBlastTransposeYes;
}

#define FORM(gemm)                                                                                 \
    (gemm)->c.column_major ? CLBlastLayoutColMajor : CLBlastLayoutRowMajor,                        \
        transposition(gemm, &(gemm)->a), transposition(gemm, &(gemm)->b), (size_t)(gemm)->c.rows,  \
        (size_t)(gemm)->c.columns, (size_t)(gemm)->a.columns
#define PLACE(m) (size_t)(m).offset, (size_t)((m).column_major ? (m).rows : (m).columns)

clpool_status clp_gemm_scratch_bytes(const clpool_runtime *runtime, clp_gemm gemm, int64_t *bytes) {
    /* CLBlast copies any matrix that is not at the start of its buffer. */
    gemm.a.offset = gemm.b.offset = gemm.c.offset = 1;
    cl_command_queue queue = runtime->queue;
    size_t size = 0;
    pthread_mutex_lock(&database_lock);
    CLBlastStatusCode code =
        (gemm.dtype == CLPOOL_FLOAT64 ? CLBlastDGemmTempBufferSize : CLBlastSGemmTempBufferSize)(
            FORM(&gemm), PLACE(gemm.a), PLACE(gemm.b), PLACE(gemm.c), &queue, &size);
    pthread_mutex_unlock(&database_lock);
    *bytes = (int64_t)size;
    clpool_status status = status_of("CLBlast's GemmTempBufferSize", code);
    return (int)code > FIRST_OWN_CODE ? status : CLPOOL_UNSUPPORTED;
}

static CLBlastStatusCode multiply(const clp_gemm *gemm, cl_mem all, cl_command_queue queue,
                                  cl_event *event) {
    if (gemm->dtype == CLPOOL_FLOAT64)
        return CLBlastDgemmWithTempBuffer(FORM(gemm), 1, all, PLACE(gemm->a), all, PLACE(gemm->b),
                                          gemm->adds, all, PLACE(gemm->c), &queue, event, all);
    return CLBlastSgemmWithTempBuffer(FORM(gemm), 1, all, PLACE(gemm->a), all, PLACE(gemm->b),
                                      gemm->adds, all, PLACE(gemm->c), &queue, event, all);
}

clpool_status clp_run_gemm(clp_sequence *sequence, const clp_gemm *gemm,
                           const clp_dispatch *record) {
    clpool_runtime *runtime = sequence->runtime;
    clp_ordering order = clp_ordering_of(runtime, &sequence->next);
    /* CLBlast takes no wait list. */
    CLP_TRY(
        CLP_CL(clEnqueueBarrierWithWaitList, order.queue, order.wait_count, order.wait_list, NULL));
    runtime->ran_gemm = true;
    cl_event event = NULL;
    CLP_TRY(status_of("CLBlast's Gemm", multiply(gemm, sequence->workspace, order.queue, &event)));
    clp_note_step(sequence, event);
    if (clp_is_profiling(runtime))
        clp_report_untimed(runtime->profiler, record);
    return CLPOOL_OK;
}

void clp_release_gemm_programs(const clpool_runtime *runtime) {
    if (runtime->ran_gemm)
        CLBlastClearCache();
}
