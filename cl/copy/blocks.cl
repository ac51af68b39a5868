/* A transpose in registers, with no local memory or barrier. A work-item turns a block of 8x8
 * values over, eight to an access. With three or four channels the block is that narrow, and its
 * pixels are one dense stretch. Neighbouring work-items go down a band of rows and then along it,
 * so that their loads and their stores both fill whole cache lines. */
#include "common/divide.h"
#include "copy/values.h"

#ifndef BLOCK_ROWS
#define BLOCK_ROWS 8
#endif
#ifndef BLOCK_COLUMNS
#define BLOCK_COLUMNS 8
#endif

#define OCTETS (BLOCK_ROWS * BLOCK_COLUMNS / 8)

KERNEL(COPY_ITEMS) copy_blocks(INPUT(input), OUTPUT(output), copy_blocks_args args) {
    const copy_matrices matrices = args.matrices;
    uint batch = (uint)get_global_id(0);
    if (batch >= args.items) {
        return;
    }
    const uint in_band = split_off(&batch, args.band_blocks);
    const uint column = split_off(&batch, args.column_blocks) * BLOCK_COLUMNS;
    const uint band = split_off(&batch, args.bands);
    const uint row = (band * args.band_blocks.value + in_band) * BLOCK_ROWS;
    if (row >= matrices.rows) {
        return;
    }

    const uint from =
        batch * matrices.input_batch_stride + row * matrices.input_row_stride + column;
    const uint input_pitch = BLOCK_COLUMNS == 8 ? matrices.input_row_stride : 8;
    octet block[OCTETS];
#pragma unroll
    for (uint i = 0; i < OCTETS; i++) {
        load_octet(&block[i], ADDRESS(input), from + i * input_pitch);
    }

    const uint to =
        batch * matrices.output_batch_stride + column * matrices.output_column_stride + row;
    const uint output_pitch = BLOCK_ROWS == 8 ? matrices.output_column_stride : 8;
#pragma unroll
    for (uint i = 0; i < OCTETS; i++) {
        octet turned;
#pragma unroll
        for (uint lane = 0; lane < 8; lane++) {
            const uint target = 8 * i + lane;
            const uint source = target % BLOCK_ROWS * BLOCK_COLUMNS + target / BLOCK_ROWS;
            turned.at[lane] = block[source / 8].at[source % 8];
        }
        store_octet(ADDRESS(output), to + i * output_pitch, &turned);
    }
}
