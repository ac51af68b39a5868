/* The same dense layout on both sides, for GPUs. A work-group moves one stretch of memory; each
 * work-item has all its 16-byte loads in flight before its first store. */
#include "copy/units.h"

#ifndef ITEMS
#define ITEMS COPY_ITEMS
#endif
#ifndef UNITS
#define UNITS 1
#endif

KERNEL(ITEMS) copy_dense(INPUT(input), OUTPUT(output), copy_dense_args args) {
    const ulong first = (ulong)get_group_id(0) * (ITEMS * UNITS) + get_local_id(0);
    if (first + (UNITS - 1) * ITEMS < args.units) {
        unit held[UNITS];
#pragma unroll
        for (int i = 0; i < UNITS; i++) {
            held[i] = load_unit(ADDRESS(input), first + i * ITEMS);
        }
#pragma unroll
        for (int i = 0; i < UNITS; i++) {
            store_unit(ADDRESS(output), first + i * ITEMS, held[i]);
        }
    } else {
        for (ulong index = first; index < args.units; index += ITEMS) {
            store_unit(ADDRESS(output), index, load_unit(ADDRESS(input), index));
        }
    }
    if (first < args.tail) {
        move_tail_value(ADDRESS(input), ADDRESS(output), args.units, (uint)first);
    }
}
