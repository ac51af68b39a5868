/* A transpose of any size and alignment. A work-group reads a square tile by rows into local
 * memory, and writes it by columns, so that neighbouring work-items touch neighbouring elements. */
#include "common/divide.h"
#include "copy/values.h"

#define SIDE COPY_TILE_SIDE
#define LINES_AT_ONCE (COPY_ITEMS / SIDE)

KERNEL(COPY_ITEMS) copy_tile(INPUT(input), OUTPUT(output), copy_tile_args args) {
    __local value tile[SIDE][SIDE + 1];
    const copy_matrices matrices = args.matrices;
    uint batch = (uint)get_group_id(0);
    const uint column = split_off(&batch, args.column_tiles) * SIDE;
    const uint row = split_off(&batch, args.row_tiles) * SIDE;
    const uint rows = min(matrices.rows - row, (uint)SIDE);
    const uint columns = min(matrices.columns - column, (uint)SIDE);
    const uint lane = (uint)get_local_id(0) % SIDE;
    const uint first_line = (uint)get_local_id(0) / SIDE;

    const uint from =
        batch * matrices.input_batch_stride + row * matrices.input_row_stride + column;
#pragma unroll
    for (uint i = 0; i < SIDE / LINES_AT_ONCE; i++) {
        const uint line = first_line + i * LINES_AT_ONCE;
        if (line < rows && lane < columns) {
            tile[line][lane] =
                load_value(ADDRESS(input), from + line * matrices.input_row_stride + lane);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    const uint to =
        batch * matrices.output_batch_stride + column * matrices.output_column_stride + row;
#pragma unroll
    for (uint i = 0; i < SIDE / LINES_AT_ONCE; i++) {
        const uint line = first_line + i * LINES_AT_ONCE;
        if (line < columns && lane < rows) {
            store_value(ADDRESS(output), to + line * matrices.output_column_stride + lane,
                        tile[lane][line]);
        }
    }
}
