/* Nearest upsample of dense tensors, for CPUs.
 *
 * A work-group is one work-item, with no barriers, and takes a band of output rows. It works out
 * once where each vector of 16 columns comes from. When upsampling, those sources nearly always lie
 * within 16 neighbours, and a vector then costs one load, one permutation and one store. */
#include "upsample/images.h"

#define LANES 16
#define TABLE_VECTORS 128
#define NO_WINDOW UINT_MAX

/* The sources of a stretch of columns. */
typedef struct table {
    element16 picks[TABLE_VECTORS]; /* within the window */
    uint16 columns[TABLE_VECTORS];
    uint windows[TABLE_VECTORS];
} table;

INLINE void fill_entry(__local table *sources, uint entry, uint column,
                       const upsample_images *images) {
    __local uint *columns = (__local uint *)&sources->columns[entry];
    uint lowest = UINT_MAX, highest = 0;
    for (uint lane = 0; lane < LANES; lane++) {
        columns[lane] = source_column(column + lane, images);
        lowest = min(lowest, columns[lane]);
        highest = max(highest, columns[lane]);
    }
    const uint window = min(lowest, images->input_row_length - LANES);
    const bool fits = images->input_row_length >= LANES && highest - lowest < LANES;
    sources->windows[entry] = fits ? window : NO_WINDOW;
    for (uint lane = 0; lane < LANES; lane++) {
        ((__local element *)&sources->picks[entry])[lane] = (element)(columns[lane] - window);
    }
}

INLINE element16 build_vector(__global const element *row, __local const table *sources,
                              uint entry) {
    if (sources->windows[entry] != NO_WINDOW) {
        return shuffle(vload16(0, row + sources->windows[entry]), sources->picks[entry]);
    }
    const uint16 at = sources->columns[entry];
    return (element16)(row[at.s0], row[at.s1], row[at.s2], row[at.s3], row[at.s4], row[at.s5],
                       row[at.s6], row[at.s7], row[at.s8], row[at.s9], row[at.sa], row[at.sb],
                       row[at.sc], row[at.sd], row[at.se], row[at.sf]);
}

INLINE void store_vector(__global element *address, element16 values, bool is_aligned) {
#if STREAM && defined(HAS_NONTEMPORAL_STORE)
    if (is_aligned) {
        __builtin_nontemporal_store(values, (__global element16 *)address);
        return;
    }
#endif
    vstore16(values, 0, address);
}

KERNEL(1) upsample_cpu(INPUT(input), OUTPUT(output), upsample_cpu_args args) {
    __local table sources;
    const upsample_images *images = &args.images;
    __global element *output = (__global element *)ADDRESS(output);
    const uint length = images->output_row_length.value;
    const bool is_aligned = length % LANES == 0 && (size_t)output % sizeof(element16) == 0;
    const uint first_row = get_group_id(0) * args.item_rows;
    const uint end_row = min(first_row + args.item_rows, images->output_rows);

    /* A row's last vector overlaps its neighbour instead of being cut. */
    for (uint start = 0; start < length; start += TABLE_VECTORS * LANES) {
        const uint entries = min((length - start + LANES - 1) / LANES, (uint)TABLE_VECTORS);
        for (uint entry = 0; entry < entries; entry++) {
            fill_entry(&sources, entry, min(start + entry * LANES, length - LANES), images);
        }
        for (uint row = first_row; row < end_row; row++) {
            __global const element *source =
                input_row(ADDRESS(input), source_row(row, images), images);
            __global element *target = output + (ulong)row * length;
            for (uint entry = 0; entry < entries; entry++) {
                store_vector(target + min(start + entry * LANES, length - LANES),
                             build_vector(source, &sources, entry), is_aligned);
            }
        }
    }
}
