/* What tells the four scan operators apart. Bit 0 of a direction transposes, and bit 1 reverses. */
#ifndef CL_SCAN_OPERATOR_H
#define CL_SCAN_OPERATOR_H

#include "common/elements.h"
#include "common/floats.h"
#include "scan/args.h"

#ifndef OPERATOR
#define OPERATOR OPERATOR_SCAN
#endif
#ifndef SUM_TYPE
#define SUM_TYPE TYPE_F32
#endif

#define INPUT_DIRECTIONS (OPERATOR == OPERATOR_SCAN ? 1 : DIRECTIONS)
#define OUTPUT_DIRECTIONS (OPERATOR == OPERATOR_MERGE ? 1 : DIRECTIONS)
#define ONE_BY_ONE (OPERATOR == OPERATOR_SCAN_1B1 || OPERATOR == OPERATOR_MERGE_1B1)
/* The input is in the directions' orders and the output by rows, not the other way round. */
#define UNDOES (OPERATOR == OPERATOR_MERGE || OPERATOR == OPERATOR_MERGE_1B1)

#define IS_TRANSPOSED(direction) (((direction)&1) != 0)
#define IS_REVERSED(direction) (((direction)&2) != 0)

/* Every variant adds in this order, so that all give the same bits. */
#define SUM_DIRECTIONS(a, b, c, d) (((a) + (c)) + ((b) + (d)))

#if OPERATOR == OPERATOR_MERGE
INLINE uint sum_words(uint a, uint b, uint c, uint d) {
    if (SUM_TYPE == TYPE_F32) {
        return as_uint(SUM_DIRECTIONS(as_float(a), as_float(b), as_float(c), as_float(d)));
    }
    return pack_pair(SUM_DIRECTIONS(unpack_pair(a, SUM_TYPE), unpack_pair(b, SUM_TYPE),
                                    unpack_pair(c, SUM_TYPE), unpack_pair(d, SUM_TYPE)),
                     SUM_TYPE);
}

/* An element may hold several floats. */
INLINE element sum_elements(element a, element b, element c, element d) {
#if ELEMENT_BYTES == 16
    return (uint4)(sum_words(a.x, b.x, c.x, d.x), sum_words(a.y, b.y, c.y, d.y),
                   sum_words(a.z, b.z, c.z, d.z), sum_words(a.w, b.w, c.w, d.w));
#elif ELEMENT_BYTES == 8
    return upsample(sum_words(a >> 32, b >> 32, c >> 32, d >> 32), sum_words(a, b, c, d));
#else
    return sum_words(a, b, c, d);
#endif
}
#endif

#endif
