/* The scan operators on contiguous tensors, for CPUs.
 *
 * A work-group is one work-item, with no barriers. It takes several planes, or a part of a large
 * one, and transposes 8x8 blocks in vector registers. Blocks go in the output's order, so writes
 * are nearly sequential; the last block of a line overlaps its neighbour instead of being cut. */
#include "scan/operator.h"

#define SIDE 8

/* One channel's four directions; a tensor without that axis has the same plane four times. */
typedef struct plane {
    __global const element *input[DIRECTIONS];
    __global element *output[DIRECTIONS];
    size_t length;
    /* The transposed directions are written as `lines` lines of `span` elements. */
    size_t lines, span;
} plane;

typedef struct range {
    size_t begin, end;
} range;

#if OPERATOR == OPERATOR_MERGE
typedef float8 lanes;
#else
typedef element8 lanes;
#endif

/* At any element's address. PoCL cuts a vstore8 into pieces. */
typedef element8 loose_element8 __attribute__((aligned(ELEMENT_BYTES)));

INLINE lanes load_lanes(__global const element *address) {
    const element8 bits = *(__global const loose_element8 *)address;
#if OPERATOR != OPERATOR_MERGE
    return bits;
#elif SUM_TYPE == TYPE_F32
    return as_float8(bits);
#else
    return widen_vector(bits);
#endif
}

INLINE void store_lanes(__global element *address, lanes values) {
#if OPERATOR != OPERATOR_MERGE
    *(__global loose_element8 *)address = values;
#elif SUM_TYPE == TYPE_F32
    *(__global loose_element8 *)address = as_uint8(values);
#else
    *(__global loose_element8 *)address = narrow_vector(values);
#endif
}

INLINE lanes read_forward(const plane *at, int direction, size_t position) {
    return load_lanes(at->input[direction] + position);
}

INLINE lanes read_backward(const plane *at, int direction, size_t position) {
    return load_lanes(at->input[direction] + (at->length - SIDE - position)).s76543210;
}

INLINE void transpose(lanes block[SIDE]) {
#pragma unroll
    for (int turn = 0; turn < 3; turn++) {
        lanes mixed[SIDE];
#pragma unroll
        for (int pair = 0; pair < SIDE / 2; pair++) {
            mixed[pair] = (lanes)(block[2 * pair].even, block[2 * pair + 1].even);
            mixed[pair + SIDE / 2] = (lanes)(block[2 * pair].odd, block[2 * pair + 1].odd);
        }
#pragma unroll
        for (int line = 0; line < SIDE; line++) {
            block[line] = mixed[line];
        }
    }
}

/* Direction 1 or 3 of a block; for a merge, all four. */
INLINE void move_block(const plane *at, int direction, size_t line, size_t start) {
    lanes block[SIDE];
#pragma unroll
    for (int step = 0; step < SIDE; step++) {
        const size_t source = (start + step) * at->lines + line;
        block[step] = direction == 1 ? read_forward(at, 1, source) : read_backward(at, 3, source);
        if (OPERATOR == OPERATOR_MERGE) {
            block[step] += read_backward(at, 3, source);
        }
    }
    transpose(block);
#pragma unroll
    for (int step = 0; step < SIDE; step++) {
        const size_t target = (line + step) * at->span + start;
        if (OPERATOR == OPERATOR_MERGE) {
            block[step] += read_forward(at, 0, target) + read_backward(at, 2, target);
        }
        store_lanes(at->output[direction] + target, block[step]);
    }
}

INLINE void move_blocks(const plane *at, int direction, range lines) {
    for (size_t line = lines.begin; line < lines.end; line += SIDE) {
        for (size_t start = 0; start < at->span; start += SIDE) {
            move_block(at, direction, min(line, lines.end - SIDE), min(start, at->span - SIDE));
        }
    }
}

/* Directions 0 and 2. */
INLINE void move_straight(const plane *at, range positions) {
    for (size_t next = positions.begin; next < positions.end; next += SIDE) {
        const size_t position = min(next, positions.end - SIDE);
        store_lanes(at->output[0] + position, read_forward(at, 0, position));
        store_lanes(at->output[2] + position, read_backward(at, 2, position));
    }
}

/* For planes that are narrower than a block. */
INLINE void move_elements(const plane *at, range lines) {
    for (size_t line = lines.begin; line < lines.end; line++) {
        for (size_t step = 0; step < at->span; step++) {
            const size_t target = line * at->span + step, across = step * at->lines + line;
            element values[] = {at->input[0][target], at->input[1][across],
                                at->input[2][at->length - 1 - target],
                                at->input[3][at->length - 1 - across]};
#if OPERATOR == OPERATOR_MERGE
            values[0] = sum_elements(values[0], values[1], values[2], values[3]);
#endif
#pragma unroll
            for (int direction = 0; direction < OUTPUT_DIRECTIONS; direction++) {
                at->output[direction][target] = values[direction];
            }
        }
    }
}

INLINE void move_lines(const plane *at, range lines) {
    if (lines.end - lines.begin < SIDE || at->span < SIDE) {
        move_elements(at, lines);
        return;
    }
    if (OPERATOR != OPERATOR_MERGE) {
        move_straight(at, (range){lines.begin * at->span, lines.end * at->span});
        move_blocks(at, 3, lines);
    }
    move_blocks(at, 1, lines);
}

INLINE ulong plane_offset(ulong index, int direction, int directions, const scan_cpu_args *args) {
    const ulong batch = index / args->channels;
    const ulong before = batch * (directions - 1) + direction % directions;
    return (index + before * args->channels) * args->height * args->width;
}

KERNEL(1) scan_cpu(INPUT(input), OUTPUT(output), scan_cpu_args args) {
    plane at = {.length = (size_t)args.height * args.width,
                .lines = UNDOES ? args.height : args.width,
                .span = UNDOES ? args.width : args.height};
    const size_t part = get_group_id(0) % args.plane_parts;
    const range lines = {at.lines * part / args.plane_parts,
                         at.lines * (part + 1) / args.plane_parts};
    const ulong first = get_group_id(0) / args.plane_parts * args.item_planes;
    for (ulong index = first; index < min(first + args.item_planes, args.planes); index++) {
#pragma unroll
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            at.input[direction] = (__global const element *)ADDRESS(input) +
                                  plane_offset(index, direction, INPUT_DIRECTIONS, &args);
            at.output[direction] = (__global element *)ADDRESS(output) +
                                   plane_offset(index, direction, OUTPUT_DIRECTIONS, &args);
        }
        move_lines(&at, lines);
    }
}
