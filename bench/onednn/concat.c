#if BENCH_HAS_ONEDNN
#include "primitive.h"

onednn *open_onednn_concat(const ref_tensor *parts, int count, const ref_tensor *whole) {
    /* A processor without float16 arithmetic gets a fallback that is hundreds of times slower. */
    if (whole->view.dtype == CLPOOL_FLOAT16 && !has_instructions(dnnl_cpu_isa_avx512_core_fp16))
        return NULL;
    operand operands[ONEDNN_MOST_OPERANDS] = {{whole, 1, DNNL_ARG_DST}};
    dnnl_memory_desc_t descriptions[ONEDNN_MOST_OPERANDS] = {0};
    for (int i = 0; i < count; i++)
        operands[i + 1] = (operand){&parts[i], 1, DNNL_ARG_MULTIPLE_SRC + i};
    for (int i = 0; i <= count; i++)
        descriptions[i] = describe(&operands[i].tensor->view, 1, dnnl_format_tag_undef);
    dnnl_primitive_desc_t plan;
    bool planned =
        PLANNED(dnnl_concat_primitive_desc_create, &plan, shared_engine(), descriptions[0], count,
                1, (const_dnnl_memory_desc_t const *)descriptions + 1, shared_settings());
    for (int i = 0; i <= count; i++)
        dnnl_memory_desc_destroy(descriptions[i]);
    return planned ? open_primitive(plan, operands, count + 1, NULL) : NULL;
}
#endif
