/* Dense matrices on a CPU, as one stream of cache lines, whatever their rows and elements.
 * A work-item masks a long run of the output's lines, and carries row and column along instead of
 * dividing. A line with nothing to keep is not read, and STREAM writes past the cache. */
#define MASK_BITS 64

#include "common/lines.h"
#include "tril/cursor.h"

#ifndef STREAM
#define STREAM 1
#endif

#define PREFETCH_BYTES 2048

/* The input's lines need not be aligned like the output's. */
typedef struct __attribute__((packed)) unaligned_line {
    uint16 words;
} unaligned_line;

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

KERNEL(1) tril_lines(INPUT(x), OUTPUT(y), tril_dense_args args) {
    __global const uchar *x = ADDRESS(x);
    __global uchar *y = ADDRESS(y);
    const ulong head = min((ulong)(-(size_t)y % LINE_BYTES), args.bytes);
    const ulong tail = args.bytes - (args.bytes - head) % LINE_BYTES;
    const ulong span = (ulong)args.span_lines * LINE_BYTES;
    const ulong begin = head + get_group_id(0) * span;
    const ulong end = min(begin + span, tail);

    cursor at = cursor_at(&args, begin);
    for (ulong byte = begin; byte < end; byte += LINE_BYTES) {
        const ulong ahead = byte + PREFETCH_BYTES < tail ? PREFETCH_BYTES : 0;
        const uint16 words = mask_line(x + byte, ahead, take_kept(&args, &at, LINE_BYTES));
        if (STREAM) {
            store_line_streaming(y + byte, words);
        } else {
            *(__global uint16 *)(y + byte) = words;
        }
    }
    if (get_group_id(0) == 0) {
        mask_bytes(&args, x, y, 0, head);
        mask_bytes(&args, x, y, tail, args.bytes);
    }
}
