/* A .npy file is refused with a reason, or is no larger than its bytes and survives saving. */
#include "formats.h"
#include "fuzz.h"

static void require_round_trip(const array *values) {
    char *saved;
    size_t size;
    FILE *stream = open_memstream(&saved, &size);
    REQUIRE(stream && encode_npy(values, stream) && fclose(stream) == 0);
    array again = {0};
    REQUIRE(decode_npy((const uint8_t *)saved, size, &again));
    const clpool_tensor *before = &values->tensor, *after = &again.tensor;
    REQUIRE(after->dtype == before->dtype && after->rank == before->rank);
    REQUIRE(memcmp(after->shape, before->shape, sizeof before->shape) == 0);
    REQUIRE(memcmp(again.data, values->data, (size_t)clpool_tensor_bytes(before)) == 0);
    array_free(&again);
    free(saved);
}

static void try_decoder(decoder *decode, const uint8_t *bytes, size_t size) {
    array values = {0};
    record_failure("%s", "");
    if (decode(bytes, size, &values)) {
        REQUIRE((uint64_t)clpool_tensor_elements(&values.tensor) < size);
        require_round_trip(&values);
    } else {
        REQUIRE(*failure_text());
    }
    array_free(&values);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    try_decoder(decode_npy, bytes, size);
    try_decoder(decode_npy_indices, bytes, size);
    return 0;
}
