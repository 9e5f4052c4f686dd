#include "reference/expectation.h"

#include "reference/result.h"

#include <inttypes.h>
#include <stdio.h>

double ref_number(const ref_tensor *tensor, int64_t element, double absent) {
    if (tensor->view.rank == 0)
        return absent;
    ref_value value = ref_get(tensor, element);
    return ref_is_float(tensor->view.dtype) ? value.real : (double)value.integer;
}

void ref_expect(ref_judge *judge, const char *name, const ref_tensor *tensor, int64_t element,
                ref_estimate wanted) {
    if (tensor->view.rank == 0 || *judge->message)
        return;
    clpool_dtype dtype = tensor->view.dtype;
    ref_result result = {ref_is_float(dtype) ? ref_real(wanted.value)
                                             : ref_integer((int64_t)wanted.value),
                         .error = wanted.error, .scaled = true};
    if (!ref_accepts(&result, dtype, ref_get(tensor, element)))
        snprintf(judge->message, sizeof judge->message,
                 "element %" PRId64 " of %s is %.9g, but must be %.9g, within %.2g", element, name,
                 ref_number(tensor, element, 0), wanted.value, ref_tolerance(&result, dtype));
}

int64_t ref_count(const ref_tensor *tensor, int first, int end) {
    int64_t count = 1;
    for (int axis = first; axis < end && axis < tensor->view.rank; axis++)
        count *= tensor->view.shape[axis];
    return count;
}
