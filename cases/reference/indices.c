#include "reference/indices.h"

#include "reference/elements.h"

/* Every format but the window-local one is first + step * (the cell's number in its plane). */
typedef struct {
    int64_t first, step;
} numbering;

static numbering numbering_of(const ref_indexing *indexing) {
    int64_t cells = indexing->geometry->cells;
    int64_t channels = indexing->channels;
    int64_t sample = indexing->plane / channels;
    int64_t channel = indexing->plane % channels;
    switch (indexing->format) {
    case CLPOOL_INDEX_PLANE_FROM_ONE:
        return (numbering){1, 1};
    case CLPOOL_INDEX_SAMPLE:
        return (numbering){channel * cells, 1};
    case CLPOOL_INDEX_TENSOR:
    case CLPOOL_INDEX_TENSOR_COLUMN_MAJOR:
        return (numbering){indexing->plane * cells, 1};
    case CLPOOL_INDEX_SAMPLE_CHANNELS_LAST:
        return (numbering){channel, channels};
    case CLPOOL_INDEX_TENSOR_CHANNELS_LAST:
        return (numbering){sample * cells * channels + channel, channels};
    default:
        return (numbering){0, 1};
    }
}

static int64_t to_column_major(const ref_geometry *geometry, int64_t cell) {
    int64_t number = 0;
    for (int a = geometry->window.rank - 1; a >= 0; a--) {
        number = number * geometry->axes[a].input + cell % geometry->axes[a].input;
        cell /= geometry->axes[a].input;
    }
    return number;
}

static int64_t from_column_major(const ref_geometry *geometry, int64_t number) {
    int64_t cell = 0;
    for (int a = 0; a < geometry->window.rank; a++) {
        cell = cell * geometry->axes[a].input + number % geometry->axes[a].input;
        number /= geometry->axes[a].input;
    }
    return cell;
}

int64_t ref_none_index(const ref_indexing *indexing) {
    if (indexing->format == CLPOOL_INDEX_PLANE_FROM_ONE)
        return 0;
    return ref_round(indexing->dtype, ref_integer(-1)).integer;
}

int64_t ref_encode_index(const ref_indexing *indexing, int64_t output, int64_t cell) {
    if (cell == REF_NO_CELL)
        return ref_none_index(indexing);
    if (indexing->format == CLPOOL_INDEX_WINDOW) {
        int64_t slot = ref_slot_of(indexing->geometry, output, cell);
        return slot == REF_NO_CELL ? ref_none_index(indexing) : slot;
    }
    if (indexing->format == CLPOOL_INDEX_TENSOR_COLUMN_MAJOR)
        cell = to_column_major(indexing->geometry, cell);
    numbering numbers = numbering_of(indexing);
    return numbers.first + numbers.step * cell;
}

int64_t ref_decode_index(const ref_indexing *indexing, int64_t output, int64_t index) {
    if (indexing->format == CLPOOL_INDEX_WINDOW)
        return ref_cell_at(indexing->geometry, output, index);
    numbering numbers = numbering_of(indexing);
    if (index < numbers.first || (index - numbers.first) % numbers.step != 0)
        return REF_NO_CELL;
    int64_t number = (index - numbers.first) / numbers.step;
    if (number >= indexing->geometry->cells)
        return REF_NO_CELL;
    if (indexing->format == CLPOOL_INDEX_TENSOR_COLUMN_MAJOR)
        return from_column_major(indexing->geometry, number);
    return number;
}
