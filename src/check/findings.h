/* Putting verdicts into the report. A check keeps its first failure. */
#ifndef CLP_CHECK_FINDINGS_H
#define CLP_CHECK_FINDINGS_H

#include "check/rig.h"

typedef struct clp_finding {
    clpool_layer_pass pass;
    const clp_slot *slot; /* NULL if it is not known */
    int64_t position;     /* in memory; -1 if it is not known */
    double expected, actual;
} clp_finding;

/* Text that can be made inside a printf argument list. */
typedef struct clp_phrase {
    char text[224];
} clp_phrase;

const char *clp_pass_name(clpool_layer_pass pass);
clp_phrase clp_slot_phrase(const clp_slot *slot);                      /* "the gradient of x" */
clp_phrase clp_tensor_phrase(const clpool_tensor *tensor);             /* "float32 (2, 3)" */
clp_phrase clp_element_phrase(const clp_slot *slot, int64_t position); /* "(0, 2)" */

/* Enough digits to tell two of the slot's elements apart. */
int clp_digits(const clp_slot *slot);

clp_finding clp_in_tensor(clpool_layer_pass pass, const clp_slot *slot);

/* The message is the pass, the tensor, the element, and then this text. */
CLP_PRINTF(4, 5)
void clp_record_failure(const clp_checker *checker, clpool_check check, clp_finding finding,
                        const char *format, ...);

/* Any other verdict. It does not replace a failed or inconclusive one. */
CLP_PRINTF(4, 5)
void clp_record(const clp_checker *checker, clpool_check check, clpool_verdict verdict,
                const char *format, ...);

bool clp_has_failed(const clp_checker *checker, clpool_check check);

#endif
