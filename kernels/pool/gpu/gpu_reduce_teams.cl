/* A team of `share` work-items makes one output, in CHANNELS channels. They take the packets of its
 * window in turn, UNROLL_COUNT at a time, and join their parts in local memory. The window is a
 * run-time value, with `tile_width` packets to a row at most. If MASKED, rows start or end inside
 * packets. ONE_ROW says that planes have no other.
 *
 * Where outputs are too few to fill the device, `bands` teams share each window and leave their
 * parts in scratch. A second launch, with one team to a window, joins those.
 *
 * Macros: ACTIVATION, ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, INDEX_TYPE, IN_VECTOR, LANES, MASKED,
 * NAN_RULE, ONE_ROW, ON_CPU, OUT_VECTOR, POWER, QUANTIZED, RAGGED, REDUCTION, SERIAL, TILED, TWO_D,
 * UNROLL_COUNT, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "blocks.h"
#include "parts.h"

typedef struct {
    part channel[CHANNELS];
} parts;

/* Parts of a window that are interleaved, so that only their codes say which came first. */
INLINE void join_mixed(const call *k, part *sum, VALUE value, offset code) {
    reduction f = start_reduction(k, 0);
    f.value = sum->value, f.code = sum->code;
    join_reductions(k, &f, value, code);
    sum->value = f.value, sum->code = f.code;
}

typedef struct {
    packet cells;
    offset at;  /* the element that the packet starts at */
    offset row; /* counted from the window's first real one */
    offset
        skip; /* the real columns that lie before the packet; negative if it starts before them */
    bool wanted;
} piece;

INLINE void read_piece(const call *k, piece *p, place corner, offset height, offset width,
                       offset number, clp_word per_row) {
    offset along = (ONE_ROW ? number : take_digit(&number, per_row)) * IN_COLUMNS;
    number = ONE_ROW ? 0 : number;
    offset row =
        locate(&k->in, moved(corner, corner.d, corner.h + number * k->h.dilation, corner.w));
    p->row = number;
    p->skip = along - (MASKED ? row & (IN_VECTOR - 1) : 0);
    p->at = row + p->skip * k->w.dilation * k->in.strides.w;
    p->wanted = number < height && p->skip < width;
    set_packet(&p->cells, filled_packet(0, 4));
    if (p->wanted && (!MASKED || p->at + IN_VECTOR <= k->in.end))
        read_packet(&p->cells, k->in.data + p->at, IN_VECTOR * STORED_BYTES);
}

/* The tensor's last packet may be cut short by its buffer's end. */
INLINE void read_cut_piece(const call *k, piece *p) {
    UNROLLED (e, IN_VECTOR)
        if (e < IN_VECTOR - 1 && p->at + e < k->in.end)
            put_stored(&p->cells, e, k->in.data[p->at + e]);
}

INLINE VALUE weighted(const call *k, VALUE v, place cell, place output) {
    reduction f = start_reduction(k, 0);
    f.y = comparable(k, value_at(&k->y, output));
    reduce_cell(k, &f, v, value_at(&k->x, cell), 0);
    return f.value;
}

INLINE void reduce_piece(const call *k, parts *sum, piece *read, place p, place corner,
                         offset width, offset code) {
    if (MASKED && RARELY(read->at + IN_VECTOR > k->in.end))
        read_cut_piece(k, read);
    code += code_of(k, 0, read->row, read->skip);
    place first = moved(corner, corner.d, corner.h + read->row * k->h.dilation,
                        corner.w + read->skip * k->w.dilation);
    uint real =
        MASKED ? ~(UINT_MAX << MIN(width - read->skip, IN_VECTOR)) & UINT_MAX << MAX(-read->skip, 0)
               : UINT_MAX;
    UNROLLED (e, IN_VECTOR) {
        part cell = cell_part(k, value_in(&read->cells, e), code + e % IN_COLUMNS * k->w.code);
        if (!(real & 1 << e))
            continue;
        if (COMPARES_WITH_Y)
            cell.value = weighted(k, cell.value, element_of(first, e), element_of(p, e % CHANNELS));
        append(k, &sum->channel[e % CHANNELS], cell, false);
    }
}

INLINE void reduce_share(const call *k, parts *sum, place p, offset first, offset step,
                         clp_word per_row) {
    box b = box_at(k, p);
    offset height = b.h.real.end - b.h.real.first, width = b.w.real.end - b.w.real.first;
    offset pieces = width > 0 ? height * number_in(per_row) : 0;
    for (offset d = b.d.real.first; d < b.d.real.end; d++) {
        place corner = cell_of(k, p, &b, d, b.h.real.first, b.w.real.first);
        ROLLED
        for (offset number = first; number < pieces; number += UNROLL_COUNT * step) {
            piece read[UNROLL_COUNT];
            UNROLLED (i, UNROLL_COUNT)
                read_piece(k, &read[i], corner, height, width, number + i * step, per_row);
            UNROLLED (i, UNROLL_COUNT)
                if (read[i].wanted)
                    reduce_piece(k, sum, &read[i], p, corner, width,
                                 code_of(k, d, b.h.real.first, b.w.real.first));
        }
    }
}

POOL_KERNEL(gpu_reduce_teams) {
    local VALUE shared_values[CHANNELS][GROUP_SIZE];
    local offset shared_codes[CHANNELS][GROUP_SIZE];
    call k = OPEN_CALL();
    k.w.dilation = ALONG_W ? 1 : k.w.dilation;
    if (ONE_ROW)
        make_unit_axis(&k.h);
    /* Neighbouring work-items read neighbouring packets: of one window, or of the next channels. */
    int item = get_local_id(0), size = arguments.share, bands = arguments.bands;
    int shift = 31 - clz(size), teams = GROUP_SIZE >> shift;
    int member = ALONG_W ? item & (size - 1) : (item << shift) / GROUP_SIZE;
    int team = ALONG_W ? item >> shift : item & (teams - 1), apart = ALONG_W ? 1 : teams;
    offset band = GROUP_NUMBER(GROUP_SIZE);
    offset number = take_digit(&band, arguments.tile_height) * teams + team;
    bool leaves_parts = bands > 1 && band < bands; /* the second level comes after all bands */
    global part *left = (global part *)ggx + number * bands * CHANNELS;
    place p = block_numbered(&arguments, number);
    p.c *= CHANNELS, p.h = ONE_ROW ? 0 : p.h;
    bool busy = p.n < (offset)arguments.batch;

    parts sum;
    UNROLLED (c, CHANNELS)
        set_part(&sum.channel[c], empty_part());
    if (busy && (bands == 1 || leaves_parts)) {
        reduce_share(&k, &sum, p, band * size + member, bands * size, arguments.tile_width);
    } else if (busy) {
        ROLLED
        for (int i = member; i < bands; i += size) {
            UNROLLED (c, CHANNELS)
                join_mixed(&k, &sum.channel[c], left[i * CHANNELS + c].value,
                           left[i * CHANNELS + c].code);
        }
    }

    for (int rest = size / 2; rest > 0; rest /= 2) {
        if (member >= rest && member < 2 * rest) {
            UNROLLED (c, CHANNELS) {
                shared_values[c][item] = sum.channel[c].value;
                if (REDUCTION == REDUCE_MAX)
                    shared_codes[c][item] = sum.channel[c].code;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < rest) {
            UNROLLED (c, CHANNELS)
                join_mixed(&k, &sum.channel[c], shared_values[c][item + rest * apart],
                           REDUCTION == REDUCE_MAX ? shared_codes[c][item + rest * apart] : 0);
        }
    }
    if (busy && member == 0 && leaves_parts) {
        UNROLLED (c, CHANNELS) {
            left[band * CHANNELS + c].value = sum.channel[c].value;
            left[band * CHANNELS + c].code = sum.channel[c].code;
        }
    } else if (busy && member == 0) {
        finish_vector(&k, p, sum.channel);
    }
}
