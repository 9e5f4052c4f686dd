/* What the oneDNN peers share: a primitive with its memory and reorders. */
#ifndef BENCH_ONEDNN_PRIMITIVE_H
#define BENCH_ONEDNN_PRIMITIVE_H

#include "../bench.h"
#include "../onednn.h"

#include <oneapi/dnnl/dnnl.h>

#define MUST(function, ...) must_dnnl(function(__VA_ARGS__), #function)
/* False if oneDNN has no implementation. */
#define PLANNED(function, ...) is_planned(function(__VA_ARGS__), #function)

void must_dnnl(dnnl_status_t status, const char *call);
bool is_planned(dnnl_status_t status, const char *call);

bool has_instructions(dnnl_cpu_isa_t set);
dnnl_engine_t shared_engine(void);
const_dnnl_primitive_attr_t shared_settings(void);

/* In the view's own layout if `tag` is dnnl_format_tag_undef. oneDNN gives weights with several
 * groups an axis for the group. The caller destroys it. */
dnnl_memory_desc_t describe(const clpool_tensor *view, int64_t groups, dnnl_format_tag_t tag);

typedef struct operand {
    const ref_tensor *tensor;
    int64_t groups;
    int argument;
} operand;

/* The first operand is the output. Destroys `planned`. If `forward` is not NULL, this takes over
 * its workspace and closes it. */
onednn *open_primitive(dnnl_primitive_desc_t planned, const operand *operands, int count,
                       onednn *forward);

/* Runs both, closes the slower and returns the other. Either may be NULL. */
onednn *faster_of(onednn *a, onednn *b);

#endif
