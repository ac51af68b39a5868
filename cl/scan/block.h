/* The part of a dense tensor that one work-group of the staged kernel takes: several whole planes,
 * or one tile of a plane. In each direction its elements form equally spaced runs in memory. */
#ifndef CL_SCAN_BLOCK_H
#define CL_SCAN_BLOCK_H

#include "scan/operator.h"

#ifndef WHOLE_PLANES
#define WHOLE_PLANES 1
#endif

typedef struct block {
    uint batch;
    uint direction; /* of a 1b1 form, whose groups take one each */
    uint channel;
    uint planes;
    uint top, left, height, width;
} block;

typedef struct runs {
    ulong start;
    uint count;
    uint length;
    uint stride;          /* in global memory */
    uint pitch;           /* in local memory; leaves the same remainder of a packet as stride */
    fast_divisor packets; /* that a run of a tile may touch */
} runs;

INLINE block find_block(uint group, const scan_staged_args *args) {
    block found = {0};
    if (!WHOLE_PLANES) {
        found.left = split_off(&group, args->row.count) * args->row.length;
        found.top = split_off(&group, args->column.count) * args->column.length;
        found.width = min(args->row.length, args->width.value - found.left);
        found.height = min(args->column.length, args->height.value - found.top);
    }
    found.channel = split_off(&group, args->channel_blocks) * args->block_planes;
    found.planes = min(args->block_planes, args->channels - found.channel);
    found.direction = ONE_BY_ONE ? group % DIRECTIONS : 0;
    found.batch = ONE_BY_ONE ? group / DIRECTIONS : group;
    return found;
}

/* The block's runs in part `part` of a tensor with `parts` directions, laid out in `order`. */
INLINE runs find_runs(const block *area, uint part, uint parts, uint order,
                      const scan_staged_args *args) {
    const ulong plane = (ulong)(area->batch * parts + part) * args->channels + area->channel;
    runs found = {plane * args->length.value, 1, area->planes * args->length.value};
    if (WHOLE_PLANES) {
        return found;
    }
    const bool transposed = IS_TRANSPOSED(order);
    found.count = transposed ? area->width : area->height;
    found.length = transposed ? area->height : area->width;
    found.stride = transposed ? args->height.value : args->width.value;
    found.pitch = transposed ? args->column.pitch : args->row.pitch;
    found.packets = transposed ? args->column.packets : args->row.packets;
    const uint first =
        transposed ? area->left * found.stride + area->top : area->top * found.stride + area->left;
    const uint end = first + (found.count - 1) * found.stride + found.length;
    found.start += IS_REVERSED(order) ? args->length.value - end : first;
    return found;
}

/* Numbers the packets of all runs in turn. Returns a slot's packet, and sets its run. */
INLINE uint split_slot(uint slot, const runs *all, uint *run) {
    *run = WHOLE_PLANES ? 0 : slot;
    return WHOLE_PLANES ? slot : split_off(run, all->packets);
}

/* For a dividend and a divisor below 2^15, where a 32-bit product is enough. */
INLINE uint divide_small(uint dividend, fast_divisor divisor) {
    return (dividend * ((divisor.multiplier >> 17) + 0x8001U)) >> (divisor.shift + 15);
}

/* Where, in the staged image of `source`, an element of an output run comes from. */
INLINE uint source_index(uint direction, uint run, uint position, const runs *source,
                         const scan_staged_args *args) {
    uint index, last;
    if (WHOLE_PLANES) {
        const uint length = args->length.value;
        const uint plane = divide_small(position, args->length);
        const uint line = divide_small(position, UNDOES ? args->width : args->height);
        const uint step = UNDOES ? args->height.value : args->width.value;
        index = IS_TRANSPOSED(direction)
                    ? position * step + line * (1 - length) + plane * (length - step)
                    : position;
        last = plane * (2 * length) + (length - 1);
    } else {
        index = IS_TRANSPOSED(direction) ? position * source->pitch + run
                                         : run * source->pitch + position;
        last = (source->count - 1) * source->pitch + source->length - 1;
    }
    return IS_REVERSED(direction) ? last - index : index;
}

#endif
