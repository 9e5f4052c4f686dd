#include "runtime/gemm.h"

#include "runtime/driver.h"
#include "runtime/ordering.h"

#include <clblast_c.h>

/* CLBlast passes OpenCL's codes on, and has its own from this one down. */
enum {
    FIRST_OWN_CODE = -1000
};

const int clp_gemm_version =
    CLBLAST_VERSION_MAJOR * 10000 + CLBLAST_VERSION_MINOR * 100 + CLBLAST_VERSION_PATCH;

/* CLBlast's process-wide caches of parameters and of programs fail if two threads fill them at
 * once. Only a product may compile, so asking for a size has a lock of its own. */
static clp_mutex parameters_lock = CLP_MUTEX_INIT;
static clp_mutex programs_lock = CLP_MUTEX_INIT;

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

static CLBlastStatusCode ask_scratch(cl_command_queue queue, const clp_gemm *gemm, size_t *bytes) {
    return (gemm->dtype == CLPOOL_FLOAT64 ? CLBlastDGemmTempBufferSize
                                          : CLBlastSGemmTempBufferSize)(
        FORM(gemm), PLACE(gemm->a), PLACE(gemm->b), PLACE(gemm->c), &queue, bytes);
}

/* Before 1.6.3, CLBlast leaves out part of a large product if the device's parameters have GEMMK=1
 * and MWG != NWG. Its C interface does not tell them, but the scratch does: only GEMMK=0 takes the
 * first of these products as it lies, and the other two are padded alike only if MWG == NWG. Such a
 * device then gets the kernel for small products at every size. */
static CLBlastStatusCode avoid_wrong_parameters(const clpool_runtime *runtime, clpool_dtype dtype) {
    if (clp_gemm_version >= 10603)
        return CLBlastSuccess;
    const int64_t side = 1 << 12; /* over any device's XGEMM_MIN_INDIRECT_SIZE */
    size_t bytes[3];
    for (int i = 0; i < 3; i++) {
        int64_t m = side + (i == 1), n = side + (i == 2), start = i > 0;
        clp_gemm gemm = {
            dtype, {start, m, side, true}, {start, side, n, false}, {start, m, n, true}, false};
        CLBlastStatusCode code = ask_scratch(runtime->queue, &gemm, &bytes[i]);
        if (code != CLBlastSuccess)
            return code;
    }
    if (bytes[0] == 0 || bytes[1] == bytes[2])
        return CLBlastSuccess;
    return CLBlastOverrideParameters(
        runtime->device.id, "GemmRoutine",
        dtype == CLPOOL_FLOAT64 ? CLBlastPrecisionDouble : CLBlastPrecisionSingle, 1,
        (const char *[]){"XGEMM_MIN_INDIRECT_SIZE"}, (const size_t[]){1 << 20});
}

clpool_status clp_gemm_scratch_bytes(const clpool_runtime *runtime, clp_gemm gemm, int64_t *bytes) {
    /* CLBlast copies any matrix that is not at the start of its buffer. */
    gemm.a.offset = gemm.b.offset = gemm.c.offset = 1;
    size_t size = 0;
    clp_lock(&parameters_lock);
    CLBlastStatusCode code = avoid_wrong_parameters(runtime, gemm.dtype);
    if (code == CLBlastSuccess)
        code = ask_scratch(runtime->queue, &gemm, &size);
    clp_unlock(&parameters_lock);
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
    clp_lock(&programs_lock);
    CLBlastStatusCode code = multiply(gemm, sequence->scratch, order.queue, &event);
    clp_unlock(&programs_lock);
    CLP_TRY(status_of("CLBlast's Gemm", code));
    clp_note_step(sequence, event);
    if (clp_is_profiling(runtime) && record->operation)
        clp_report_untimed(runtime->profiler, record);
    return CLPOOL_OK;
}

void clp_release_gemm_programs(const clpool_runtime *runtime) {
    if (runtime->ran_gemm)
        CLBlastClearCache();
}
