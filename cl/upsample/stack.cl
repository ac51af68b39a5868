/* Nearest upsample of a stack of many dense images, of any size.
 *
 * After a few images, the output's words fall on the same pixels again. A work-item owns a few
 * bytes of that period: it finds their sources once, and every further period costs only the loads
 * and one store. Short stores keep the loads of neighbouring items within few cache lines, which is
 * what limits a gather of 1-byte and 2-byte elements. No local memory. */
#include "upsample/images.h"

#ifndef ITEMS
#define ITEMS 256
#endif
#ifndef DEPTH
#define DEPTH 4
#endif
#ifndef STORE_BYTES
#define STORE_BYTES 8
#endif

#define LANES (STORE_BYTES / ELEMENT_BYTES)

INLINE uint4 build_words(__global const element *period, const uint sources[LANES]) {
    element values[PACKET_ELEMENTS];
#pragma unroll
    for (uint lane = 0; lane < PACKET_ELEMENTS; lane++) {
        values[lane] = lane >= LANES         ? 0
                       : DOUBLED && lane % 2 ? values[lane & ~1U]
                                             : period[sources[lane % LANES]];
    }
    return pack_elements(values);
}

INLINE void put_words(__global element *address, uint4 words) {
    if (STORE_BYTES == 16) {
        put(address, words);
    } else if (STORE_BYTES == 8) {
        *(__global uint2 *)address = words.xy;
    } else {
        *(__global uint *)address = words.x;
    }
}

KERNEL(ITEMS) upsample_stack(INPUT(input), OUTPUT(output), upsample_stack_args args) {
    const upsample_images *images = &args.images;
    __global const element *input = (__global const element *)ADDRESS(input);
    __global element *output = (__global element *)ADDRESS(output);
    copy_ends(ADDRESS(input), output, 0, LANES, images);

    uint chunk = get_global_id(0);
    const uint position = split_off(&chunk, args.period_stores) * LANES;
    const uint periods = args.whole_periods + (position + LANES <= args.last_period_elements);
    const uint first = chunk * args.passes * DEPTH;
    const uint end = min(first + args.passes * DEPTH, periods);

    uint sources[LANES];
#pragma unroll
    for (uint lane = 0; lane < LANES; lane++) {
        uint row = position + lane;
        const uint column = split_off(&row, images->output_row_length);
        sources[lane] =
            source_row(row, images) * images->input_row_length + source_column(column, images);
    }

    for (uint period = first; period < end; period += DEPTH) {
        uint4 built[DEPTH];
#pragma unroll
        for (uint step = 0; step < DEPTH; step++) {
            built[step] = build_words(
                pinned(input + (ulong)min(period + step, end - 1) * args.period_input_elements),
                sources);
        }
#pragma unroll
        for (uint step = 0; step < DEPTH; step++) {
            if (period + step < end) {
                put_words(output + position +
                              (ulong)(period + step) * (args.period_stores.value * LANES),
                          built[step]);
            }
        }
    }
}
