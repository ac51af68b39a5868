/* Runs of dense matrices on a CPU, each as one stream of cache lines, whatever their rows and
 * elements. A work-item masks many of the output's lines, and carries row and column along instead
 * of dividing. A line with nothing to keep is not read, long rows need a mask only at the diagonal
 * and at their ends, and STREAM writes past the cache. */
#define MASK_BITS 64
#define WIDE_INDICES 1

#include "common/lines.h"
#include "common/sweep.h"
#include "tril/cursor.h"

#ifndef STREAM
#define STREAM 1
#endif

#define PREFETCH_BYTES 2048
#define MAX_PREFETCHED_ROW_BYTES 8192
/* Shorter rows have too few lines that need no mask. */
#define LONG_ROW_BYTES 512

INLINE uint16 mask_line(__global const uchar *line, ulong ahead, byte_mask kept) {
    if (kept == 0) {
        return (uint16)0;
    }
    prefetch_line(line + ahead);
    const uint16 words = ((__global const unaligned_line *)line)->words;
    if (kept == low_bits(LINE_BYTES)) {
        return words;
    }
    const uint8 shifts = (uint8)(0, 4, 8, 12, 16, 20, 24, 28);
    const uint16 halves = (uint16)((uint8)(uint)kept, (uint8)(uint)(kept >> 32));
    return words & SPREAD_NIBBLE(halves >> (uint16)(shifts, shifts));
}

/* Whole rows on, where the same columns are kept, unless rows are very long. */
INLINE uint prefetch_distance(const tril_dense_args *args) {
    const uint row = args->row_bytes.value;
    return row > MAX_PREFETCHED_ROW_BYTES ? PREFETCH_BYTES
                                          : (divide(PREFETCH_BYTES - 1, args->row_bytes) + 1) * row;
}

INLINE void write_masked_line(const tril_dense_args *args, cursor *at, __global const uchar *x,
                              __global uchar *y, ulong readable) {
    const ulong ahead = prefetch_distance(args) < readable ? prefetch_distance(args) : 0;
    write_line(y, mask_line(x, ahead, take_kept(args, at, LINE_BYTES)), STREAM);
}

/* Copies or zeroes the whole lines up to the diagonal or the row's end. Returns their bytes. */
INLINE uint write_plain_lines(const tril_dense_args *args, cursor *at, __global const uchar *x,
                              __global uchar *y, ulong room, ulong readable) {
    const uint edge = (uint)row_edge(args, at->row);
    const bool is_left = at->byte < edge;
    const uint alike = (is_left ? edge : args->row_bytes.value) - at->byte;
    const uint bytes = (uint)min((ulong)alike, room) / LINE_BYTES * LINE_BYTES;
    if (is_left != (args->upper != 0)) {
        const ulong last =
            args->row_bytes.value > MAX_PREFETCHED_ROW_BYTES ? bytes - 1 : readable - 1;
        for (uint byte = 0; byte < bytes; byte += LINE_BYTES) {
            prefetch_line(x + min((ulong)byte + prefetch_distance(args), last));
            write_line(y + byte, ((__global const unaligned_line *)(x + byte))->words, STREAM);
        }
    } else {
        for (uint byte = 0; byte < bytes; byte += LINE_BYTES) {
            write_line(y + byte, (uint16)0, STREAM);
        }
    }
    advance(args, at, bytes);
    return bytes;
}

KERNEL(1) tril_lines(INPUT(x), OUTPUT(y), tril_runs_args all) {
    const tril_dense_args args = all.run;
    uint run = (uint)get_group_id(0);
    const uint part = split_off(&run, all.parts);
    const sweep_place place = sweep_locate(&all.runs, run);
    __global const uchar *x = ADDRESS(x) + (place.input << args.element_shift);
    __global uchar *y = ADDRESS(y) + (place.output << args.element_shift);
    const ulong head = min((ulong)(-(size_t)y % LINE_BYTES), args.bytes);
    const ulong tail = args.bytes - (args.bytes - head) % LINE_BYTES;
    const ulong span = (ulong)args.span_lines * LINE_BYTES;
    const ulong begin = head + part * span;
    const ulong end = min(begin + span, tail);

    cursor at = cursor_at(&args, begin);
    if (args.row_bytes.value < LONG_ROW_BYTES) {
        for (ulong byte = begin; byte < end; byte += LINE_BYTES) {
            write_masked_line(&args, &at, x + byte, y + byte, tail - byte);
        }
    } else {
        for (ulong byte = begin; byte < end;) {
            const uint plain =
                write_plain_lines(&args, &at, x + byte, y + byte, end - byte, tail - byte);
            if (plain == 0) {
                write_masked_line(&args, &at, x + byte, y + byte, tail - byte);
            }
            byte += max(plain, (uint)LINE_BYTES);
        }
    }
    if (part == 0) {
        mask_bytes(&args, x, y, 0, head);
        mask_bytes(&args, x, y, tail, args.bytes);
    }
}
