/* Matrices whose rows are contiguous, at any pitch, on a CPU. A work-item takes many rows, and
 * masks each in the widest pieces that fit it; the last piece overlaps the one before. Long rows go
 * in the output's cache lines, which STREAM writes past the cache; only the diagonal's is masked.
 */
#define MASK_BITS 64
#define WIDE_INDICES 1

#include "common/lines.h"
#include "common/sweep.h"
#include "tril/cursor.h"

#ifndef STREAM
#define STREAM 1
#endif

#define PIECE_BYTES 32
#define LONG_ROW_BYTES 256
#define PREFETCH_BYTES 2048

/* A window on these is a mask for the bytes left of an edge. */
__constant ulong ramp[] = {~0UL, ~0UL, ~0UL, ~0UL, 0, 0, 0, 0};

typedef struct row {
    __global const uchar *x;
    __global uchar *y;
    int edge; /* in bytes */
    bool upper;
} row;

#define DEFINE_PIECES(type)                                                                        \
    typedef type loose_##type __attribute__((aligned(1)));                                         \
    INLINE type masked_##type(const row *own, int at) {                                            \
        const int window = PIECE_BYTES - clamp(own->edge - at, 0, PIECE_BYTES);                    \
        const type left = *(__constant loose_##type *)((__constant uchar *)ramp + window);         \
        return *(__global const loose_##type *)(own->x + at) & (own->upper ? (type)~left : left);  \
    }                                                                                              \
    INLINE void write_as_##type(const row *own, int begin, int end) {                              \
        const int last = end - (int)sizeof(type);                                                  \
        const type ending = masked_##type(own, last);                                              \
        for (int at = begin; at < last; at += (int)sizeof(type)) {                                 \
            *(__global loose_##type *)(own->y + at) = masked_##type(own, at);                      \
        }                                                                                          \
        *(__global loose_##type *)(own->y + last) = ending;                                        \
    }

DEFINE_PIECES(uint8)
DEFINE_PIECES(uint4)
DEFINE_PIECES(ulong)
DEFINE_PIECES(uint)
DEFINE_PIECES(uchar)

INLINE void write_pieces(const row *own, int begin, int end) {
    const int bytes = end - begin;
    if (bytes >= 32) {
        write_as_uint8(own, begin, end);
    } else if (bytes >= 16) {
        write_as_uint4(own, begin, end);
    } else if (bytes >= 8) {
        write_as_ulong(own, begin, end);
    } else if (bytes >= 4) {
        write_as_uint(own, begin, end);
    } else if (bytes > 0) {
        write_as_uchar(own, begin, end);
    }
}

/* Copies or zeroes the whole lines from `at` up to `end`, and returns where they stop. */
INLINE int write_plain_lines(const row *own, int at, int end, bool keeps, ulong ahead) {
    if (keeps) {
        for (; at + LINE_BYTES <= end; at += LINE_BYTES) {
            prefetch_line(own->x + at + ahead);
            write_line(own->y + at, ((__global const unaligned_line *)(own->x + at))->words,
                       STREAM);
        }
    } else {
        for (; at + LINE_BYTES <= end; at += LINE_BYTES) {
            write_line(own->y + at, (uint16)0, STREAM);
        }
    }
    return at;
}

INLINE uint16 masked_line(const row *own, int at) {
    if (own->upper ? at + LINE_BYTES <= own->edge : at >= own->edge) {
        return 0;
    }
    return (uint16)(masked_uint8(own, at), masked_uint8(own, at + PIECE_BYTES));
}

/* Where the output's rows follow one another, the line that two of them share is written whole. */
typedef struct shared_line {
    uint16 ends[2];  /* the earlier row's last bytes, and the later one's first */
    bool is_pending; /* the earlier row has left its last bytes unwritten */
} shared_line;

/* `ahead` bytes further on lie those that a later row keeps. */
INLINE void write_lines(const row *own, int bytes, ulong ahead, bool shares_end,
                        shared_line *shared) {
    int at = (int)(-(size_t)own->y % LINE_BYTES);
    if (shared->is_pending && at > 0) {
        shared->ends[1] = masked_line(own, 0);
        const unaligned_line *joined = (const unaligned_line *)((uchar *)shared->ends + at);
        write_line(own->y + at - LINE_BYTES, joined->words, STREAM);
    } else {
        write_pieces(own, 0, at);
    }
    prefetch_line(own->x + (own->upper ? bytes - 1 : 0) + ahead);
    at = write_plain_lines(own, at, own->edge, !own->upper, ahead);
    if (at < own->edge && at + LINE_BYTES <= bytes) {
        prefetch_line(own->x + at + ahead);
        write_line(own->y + at, masked_line(own, at), STREAM);
        at += LINE_BYTES;
    }
    at = write_plain_lines(own, at, bytes, own->upper, ahead);
    shared->is_pending = shares_end;
    if (shares_end) {
        shared->ends[0] = masked_line(own, bytes - LINE_BYTES);
    } else {
        write_pieces(own, at, bytes);
    }
}

KERNEL(1) tril_cpu_rows(INPUT(x), OUTPUT(y), tril_rows_args args) {
    const tril_dense_args *shape = &args.shape;
    const int bytes = (int)shape->row_bytes.value;
    const int rows_ahead = (PREFETCH_BYTES + bytes - 1) / bytes;
    const ulong ahead = rows_ahead * args.input_pitch;
    const ulong first = get_group_id(0) * args.item_rows;
    ulong left = min(args.item_rows, args.matrices.elements * shape->rows.value - first);
    uint index = (uint)(first % shape->rows.value);
    const bool has_gaps = args.output_pitch != (ulong)bytes;
    shared_line shared = {.is_pending = false};
    for (ulong matrix = first / shape->rows.value; left > 0; matrix++, index = 0) {
        const sweep_place place = sweep_locate(&args.matrices, matrix);
        row own = {ADDRESS(x) + (place.input << shape->element_shift) + index * args.input_pitch,
                   ADDRESS(y) + (place.output << shape->element_shift) + index * args.output_pitch,
                   0, shape->upper};
        for (; index < shape->rows.value && left > 0; index++, left--) {
            own.edge = row_edge(shape, index);
            if (bytes >= LONG_ROW_BYTES) {
                if (has_gaps) {
                    /* The lines at a row's ends are not streamed, and so must be read. */
                    prefetch_line(own.y + rows_ahead * args.output_pitch);
                    prefetch_line(own.y + rows_ahead * args.output_pitch + bytes);
                }
                const bool is_last = index + 1 == shape->rows.value || left == 1;
                write_lines(&own, bytes, ahead, !has_gaps && !is_last, &shared);
            } else {
                prefetch_line(own.x + ahead);
                write_pieces(&own, 0, bytes);
            }
            own.x += args.input_pitch;
            own.y += args.output_pitch;
        }
    }
}
