/* The argument block of every split and concat kernel. The host compiles this file too. */
#ifndef CLP_KERNELS_SPLIT_ARGUMENTS_H
#define CLP_KERNELS_SPLIT_ARGUMENTS_H

#include "../lib/words.h"

#define CLP_SPLIT_PIECES 8
#define CLP_SPLIT_AXES 8
#define CLP_NO_PIECE 15         /* in the tables of move_interleaved_lanes */
#define CLP_RUN_TEAM 32         /* work-items that share a tile of one row in move_runs */
#define CLP_MAX_STAGED_ROW 2048 /* bytes, in move_staged */

/* A part that a launch moves, or with no buffer, fills in with zeros. It has the coordinates
 * [start, start + size) of the cut axis. The offsets are those of its own first element. */
typedef struct clp_piece {
    clp_word start, size, whole_offset, offset;
    clp_word strides[CLP_SPLIT_AXES];
} clp_piece;

/* Axes go from the innermost out, and there are at least two: columns and rows. The cut axis leaves
 * out the parts that need no work, so only a piece knows where it lies in the whole. */
typedef struct clp_split_arguments {
    int rank, axis, count;
    int joins;   /* the whole is the output */
    int streams; /* the output is too large to be worth caching */
    int tile_rows;
    clp_word tile_columns, work_items;
    clp_word shape[CLP_SPLIT_AXES], whole_strides[CLP_SPLIT_AXES];
    clp_piece pieces[CLP_SPLIT_PIECES];
} clp_split_arguments;

#endif
