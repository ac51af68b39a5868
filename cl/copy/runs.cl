/* The same dense layout on both sides, for CPUs. Each work-item moves one long run of memory. */
#include "copy/units.h"

#define LINE_UNITS 4

KERNEL(1) copy_runs(INPUT(input), OUTPUT(output), copy_dense_args args) {
    ulong index = (ulong)get_group_id(0) * args.units_per_item;
    const ulong end = min(index + args.units_per_item, args.units);
    /* A cache line's stores come together, so that streaming ones leave the core as one write. */
    for (; index + LINE_UNITS <= end; index += LINE_UNITS) {
        unit held[LINE_UNITS];
#pragma unroll
        for (int i = 0; i < LINE_UNITS; i++) {
            held[i] = load_unit(ADDRESS(input), index + i);
        }
#pragma unroll
        for (int i = 0; i < LINE_UNITS; i++) {
            store_unit(ADDRESS(output), index + i, held[i]);
        }
    }
    for (; index < end; index++) {
        store_unit(ADDRESS(output), index, load_unit(ADDRESS(input), index));
    }
    if (get_group_id(0) == 0) {
        for (uint position = 0; position < args.tail; position++) {
            move_tail_value(ADDRESS(input), ADDRESS(output), args.units, position);
        }
    }
}
