/* Looking for stores in the bands around each tensor. */
#include "check/checks.h"

#include <clpool/memory.h>

#include <inttypes.h>
#include <stdlib.h>

/* `band` is scratch. The byte nearest to the tensor is the one reported. */
static clpool_status inspect_guard(const clp_rig *rig, const clp_slot *slot, clpool_layer_pass pass,
                                   bool after, unsigned char *band) {
    int64_t size = (int64_t)slot->guard_bytes;
    clpool_tensor view =
        clpool_tensor_dense(slot->guarded, CLPOOL_UINT8, CLPOOL_CHANNELS_FIRST, 1, &size);
    view.offset = after ? size + (int64_t)slot->bytes : 0;
    CLP_TRY(clpool_download(rig->checker->runtime, &view, band, NULL));
    if (clp_is_filled_with(band, slot->guard_bytes, clp_guard_byte(slot)))
        return CLPOOL_OK;
    int64_t distance = 0;
    while (band[after ? distance : size - 1 - distance] == clp_guard_byte(slot))
        distance++;
    distance /= (int64_t)clpool_dtype_size(slot->tensor.dtype);
    clp_record_failure(rig->checker, CLPOOL_CHECK_BOUNDS, clp_in_tensor(pass, slot),
                       "has %" PRId64 " elements, but number %" PRId64 " was written", slot->count,
                       after ? slot->count + distance : -1 - distance);
    return CLPOOL_OK;
}

static clpool_status inspect_guards(const clp_rig *rig, const clp_slot *slot,
                                    clpool_layer_pass pass) {
    unsigned char *band;
    clpool_status status = clp_host_array((int64_t)slot->guard_bytes, 1, &band);
    for (int side = 0; side < 2 && status == CLPOOL_OK; side++)
        status = inspect_guard(rig, slot, pass, side == 0, band);
    free(band);
    return status;
}

clpool_status clp_check_guards(const clp_rig *rig, clpool_layer_pass pass) {
    CLP_EACH_SLOT(slot, rig) {
        if (slot->count > 0)
            CLP_TRY(inspect_guards(rig, slot, pass));
    }
    return CLPOOL_OK;
}
