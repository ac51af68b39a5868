/* The scan operators on planar tensors, for CPUs.
 *
 * A work-group is one work-item, with no barriers. It takes several planes, or a part of a large
 * one, and transposes 8x8 blocks in vector registers. Blocks go in the output's order, so writes
 * are nearly sequential; the last block of a line overlaps its neighbour instead of being cut.
 * CROPPED allows a gap after each of the input's rows. */
#include "common/lines.h"
#include "scan/operator.h"

#ifndef CROPPED
#define CROPPED 0
#endif
#ifndef TILE_KIB
#define TILE_KIB 32
#endif

#define HAS_TILE (CROPPED && UNDOES)

#define SIDE 8
/* Without the margin on each side. */
#define TILE_LANES (TILE_KIB * 1024 / sizeof(lane) - 2 * SIDE)
#define TILE_COLUMNS 64
/* Of a plane. Larger ones leave the second-level cache before their turn. */
#define MAX_PREFETCHED_BYTES 131072

#if OPERATOR == OPERATOR_MERGE
typedef float lane;
typedef float8 lanes;
#else
typedef element lane;
typedef element8 lanes;
#endif

/* One channel's four directions; a tensor without that axis has the same plane four times. */
typedef struct plane {
    __global const element *input[DIRECTIONS];
    __global element *output[DIRECTIONS];
    /* The transposed directions are written as `lines` lines of `span` elements. */
    size_t lines, span;
    fast_divisor width;
    size_t gap;    /* after each of the input's rows */
    size_t extent; /* from the input's first element to past its last */
    size_t next;   /* from the input's plane to the one to prefetch; 0 for none */
    __local lane *tile;
} plane;

typedef struct range {
    size_t begin, end;
} range;

/* Unless a plane is square, the lines that are to be undone run across the input's rows, and so
 * over their gaps. They are first copied into a tile. */
INLINE bool is_staged(const plane *at) { return HAS_TILE && at->lines != at->span; }

/* At any element's address. PoCL cuts a vstore8 into pieces. */
typedef element8 loose_element8 __attribute__((aligned(ELEMENT_BYTES)));
typedef lanes loose_lanes __attribute__((aligned(sizeof(lane))));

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

/* These two take an offset from the plane's start, or from its end, with the gaps. */
INLINE lanes read_forward(const plane *at, int direction, size_t offset) {
    return load_lanes(at->input[direction] + offset);
}

INLINE lanes read_backward(const plane *at, int direction, size_t offset) {
    return load_lanes(at->input[direction] + (at->extent - SIDE - offset)).s76543210;
}

INLINE lanes read_lanes(const plane *at, int direction, size_t offset) {
    return IS_REVERSED(direction) ? read_backward(at, direction, offset)
                                  : read_forward(at, direction, offset);
}

INLINE size_t with_gaps(const plane *at, size_t position) {
    return CROPPED ? position + divide((uint)position, at->width) * at->gap : position;
}

/* From a line of direction 1 or 3; for a merge, the sum of both. */
INLINE lanes read_line(const plane *at, int direction, size_t offset) {
    const lanes values = read_lanes(at, direction, offset);
    return OPERATOR == OPERATOR_MERGE ? values + read_lanes(at, 3, offset) : values;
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

/* Takes lines of direction 1 or 3; a merge adds directions 0 and 2. */
INLINE void write_block(const plane *at, int direction, size_t line, size_t start,
                        lanes block[SIDE]) {
    transpose(block);
#pragma unroll
    for (int step = 0; step < SIDE; step++) {
        const size_t target = (line + step) * at->span + start;
        if (OPERATOR == OPERATOR_MERGE) {
            const size_t source = target + (line + step) * at->gap;
            block[step] += read_forward(at, 0, source) + read_backward(at, 2, source);
        }
        store_lanes(at->output[direction] + target, block[step]);
    }
}

/* A block's share of the next plane. The processor does not foresee reads that start anew,
 * backwards or across lines, every few kilobytes. stage_run fetches its own directions. */
INLINE void prefetch_share(const plane *at, size_t position) {
    const size_t offset = at->next + with_gaps(at, position);
#pragma unroll
    for (int direction = 0; direction < INPUT_DIRECTIONS; direction++) {
        if (IS_TRANSPOSED(direction) && is_staged(at)) {
            continue;
        }
#pragma unroll
        for (int byte = 0; byte < SIDE * SIDE * ELEMENT_BYTES + CROPPED; byte += LINE_BYTES) {
            prefetch_line((__global const uchar *)(at->input[direction] + offset) + byte);
        }
    }
}

/* The blocks of some of the output's lines and columns, from the tile if it is staged. */
INLINE void move_blocks(const plane *at, int direction, range lines, range columns, size_t pitch) {
    for (size_t next_line = lines.begin; next_line < lines.end; next_line += SIDE) {
        const size_t line = min(next_line, lines.end - SIDE);
        for (size_t next = columns.begin; next < columns.end; next += SIDE) {
            if (direction == 1 && at->next != 0) {
                prefetch_share(at, next_line * at->span + next * SIDE);
            }
            const size_t start = min(next, columns.end - SIDE);
            lanes block[SIDE];
#pragma unroll
            for (int step = 0; step < SIDE; step++) {
                const size_t column = start + step;
                block[step] =
                    is_staged(at)
                        ? *(__local const loose_lanes *)(at->tile +
                                                         (column - columns.begin) * pitch +
                                                         (line - lines.begin))
                        : read_line(at, direction, column * (at->lines + at->gap) + line);
            }
            write_block(at, direction, line, start, block);
        }
    }
}

/* The next plane's part of what read_line takes from `offset` on. */
INLINE void prefetch_run(const plane *at, int direction, size_t offset, size_t count) {
    for (size_t i = 0; i < count; i += LINE_BYTES / ELEMENT_BYTES) {
        prefetch_line((__global const uchar *)(at->input[direction] + at->next + offset + i));
        if (OPERATOR == OPERATOR_MERGE) {
            prefetch_line((__global const uchar *)(at->input[3] + at->next + offset + i));
        }
    }
}

/* Copies positions of direction 1 or 3 without the gaps, and less than SIDE more on each side. */
INLINE void stage_run(const plane *at, int direction, size_t first, size_t count,
                      __local lane *target) {
    const long width = at->width.value;
    uint row = (uint)first;
    long from = split_off(&row, at->width);
    size_t offset = row * (width + at->gap);
    for (long origin = -from; origin < (long)count;
         origin += width, offset += width + at->gap, from = 0) {
        const long end = min(width, (long)count - origin);
        if (at->next != 0) {
            prefetch_run(at, direction, offset + from, end - from);
        }
        for (long next = from; next < end; next += SIDE) {
            const long column = min(next, width - SIDE);
            *(__local loose_lanes *)(target + origin + column) =
                read_line(at, direction, offset + column);
        }
    }
}

INLINE range part_of(range all, size_t part, size_t parts) {
    const size_t length = all.end - all.begin;
    return (range){all.begin + length * part / parts, all.begin + length * (part + 1) / parts};
}

INLINE void move_tiles(const plane *at, int direction, range lines) {
    __local lane *tile = at->tile;
    if (at->lines == lines.end - lines.begin && at->lines * at->span <= TILE_LANES) {
        stage_run(at, direction, 0, at->lines * at->span, tile);
        move_blocks(at, direction, lines, (range){0, at->span}, at->lines);
        return;
    }
    const size_t across = (at->span + TILE_COLUMNS - 1) / TILE_COLUMNS;
    const size_t pitch = TILE_LANES / ((at->span + across - 1) / across);
    const size_t down = (lines.end - lines.begin - 1) / (pitch - SIDE) + 1;
    for (size_t index = 0; index < down * across; index++) {
        const range own = part_of(lines, index / across, down);
        const range columns = part_of((range){0, at->span}, index % across, across);
        for (size_t column = columns.begin; column < columns.end; column++) {
            stage_run(at, direction, column * at->lines + own.begin, own.end - own.begin,
                      tile + (column - columns.begin) * pitch);
        }
        move_blocks(at, direction, own, columns, pitch);
    }
}

INLINE void move_across(const plane *at, int direction, range lines) {
    if (is_staged(at)) {
        move_tiles(at, direction, lines);
    } else {
        move_blocks(at, direction, lines, (range){0, at->span}, 0);
    }
}

/* Directions 0 and 2, of positions that follow so many elements of gaps. */
INLINE void move_run(const plane *at, range positions, size_t gaps) {
    for (size_t next = positions.begin; next < positions.end; next += SIDE) {
        const size_t position = min(next, positions.end - SIDE);
        store_lanes(at->output[0] + position, read_forward(at, 0, position + gaps));
        store_lanes(at->output[2] + position, read_backward(at, 2, position + gaps));
    }
}

/* The share of directions 0 and 2 that goes with these lines. */
INLINE void move_straight(const plane *at, range lines) {
    if (!CROPPED) {
        move_run(at, (range){lines.begin * at->span, lines.end * at->span}, 0);
        return;
    }
    const size_t width = at->width.value;
    for (size_t row = lines.begin * at->span / width; row < lines.end * at->span / width; row++) {
        move_run(at, (range){row * width, (row + 1) * width}, row * at->gap);
    }
}

/* For planes that are narrower than a block. */
INLINE void move_elements(const plane *at, range lines) {
    for (size_t line = lines.begin; line < lines.end; line++) {
        for (size_t step = 0; step < at->span; step++) {
            const size_t target = line * at->span + step;
            const size_t straight = with_gaps(at, target);
            const size_t across = with_gaps(at, step * at->lines + line);
            element values[] = {at->input[0][straight], at->input[1][across],
                                at->input[2][at->extent - 1 - straight],
                                at->input[3][at->extent - 1 - across]};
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
        move_straight(at, lines);
        move_across(at, 3, lines);
    }
    move_across(at, 1, lines);
}

KERNEL(1) scan_cpu(INPUT(input), OUTPUT(output), scan_cpu_args args) {
    __local lane storage[(HAS_TILE ? TILE_LANES : 0) + 2 * SIDE];
    const scan_view *view = &args.view;
    const size_t width = view->width.value, gap = CROPPED ? view->row_gap : 0;
    plane at = {.lines = UNDOES ? args.height : width,
                .span = UNDOES ? width : args.height,
                .width = view->width,
                .gap = gap,
                .tile = storage + SIDE,
                .extent = args.height * (width + gap) - gap};
    at.next = at.extent * ELEMENT_BYTES <= MAX_PREFETCHED_BYTES ? view->input.channel : 0;
    const size_t part = get_group_id(0) % args.plane_parts;
    const range lines = part_of((range){0, at.lines}, part, args.plane_parts);
    const ulong first = get_group_id(0) / args.plane_parts * args.item_planes;
    for (ulong index = first; index < min(first + args.item_planes, args.planes); index++) {
        const ulong batch = index / args.channels, channel = index % args.channels;
#pragma unroll
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            at.input[direction] =
                (__global const element *)ADDRESS(input) +
                view_plane(&view->input, batch, direction % INPUT_DIRECTIONS, channel);
            at.output[direction] =
                (__global element *)ADDRESS(output) +
                view_plane(&view->output, batch, direction % OUTPUT_DIRECTIONS, channel);
        }
        move_lines(&at, lines);
    }
}
