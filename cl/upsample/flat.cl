/* Nearest upsample of dense tensors with rows of any length, written as aligned 16-byte packets.
 *
 * After a few rows, packets fall on the same columns again. A work-item owns one packet of that
 * period: it finds the source columns once, and then steps from period to period with the loads of
 * several in flight. A packet may run on into the next row. No local memory. */
#include "upsample/images.h"

#ifndef ITEMS
#define ITEMS 256
#endif
#ifndef DEPTH
#define DEPTH 2
#endif

typedef struct pattern {
    uint columns[PACKET_ELEMENTS];
    uint first_row_lanes; /* the rest are in the next row */
} pattern;

INLINE pattern find_pattern(uint column, const upsample_images *images) {
    const uint length = images->output_row_length.value;
    pattern found;
    found.first_row_lanes = min(length - column, (uint)PACKET_ELEMENTS);
#pragma unroll
    for (uint lane = 0; lane < PACKET_ELEMENTS; lane++) {
        const uint target = column + lane - (lane < found.first_row_lanes ? 0 : length);
        found.columns[lane] = DOUBLED ? target / 2 : source_column(target, images);
    }
    return found;
}

/* Rows past the last are read as the last. */
INLINE uint4 build_packet(__global const uchar *input, uint row, const pattern *sources,
                          const upsample_images *images) {
    const uint first = source_row(min(row, images->output_rows - 1), images);
    const uint second = source_row(min(row + 1, images->output_rows - 1), images);
    const uint jump = (second - first) * images->input_row_length;
    __global const element *start = input_row(input, first, images);
    element values[PACKET_ELEMENTS];
#pragma unroll
    for (uint lane = 0; lane < PACKET_ELEMENTS; lane++) {
        const bool in_first = lane == 0 || lane < sources->first_row_lanes;
        values[lane] = DOUBLED && lane % 2 ? values[lane & ~1U]
                                           : start[sources->columns[lane] + (in_first ? 0 : jump)];
    }
    return pack_elements(values);
}

KERNEL(ITEMS) upsample_flat(INPUT(input), OUTPUT(output), upsample_flat_args args) {
    const upsample_images *images = &args.images;
    __global element *output = (__global element *)ADDRESS(output);
    const uint head = -(uint)(size_t)output % 16 / ELEMENT_BYTES;
    copy_ends(ADDRESS(input), output, head, PACKET_ELEMENTS, images);

    uint chunk = get_global_id(0);
    uint row = head + split_off(&chunk, args.period_packets) * PACKET_ELEMENTS;
    const uint column = split_off(&row, images->output_row_length);
    row += chunk * args.period_rows * args.passes * DEPTH;
    const pattern sources = find_pattern(column, images);
    const uint end_row = images->output_rows - (sources.first_row_lanes < PACKET_ELEMENTS);

    for (uint pass = 0; pass < args.passes && row < end_row; pass++) {
        uint4 built[DEPTH];
#pragma unroll
        for (uint step = 0; step < DEPTH; step++) {
            built[step] =
                build_packet(ADDRESS(input), row + step * args.period_rows, &sources, images);
        }
#pragma unroll
        for (uint step = 0; step < DEPTH; step++, row += args.period_rows) {
            if (row < end_row) {
                put(output + ((ulong)row * images->output_row_length.value + column), built[step]);
            }
        }
    }
}
