/* Positions in tensors and in their padding. */
#ifndef CL_CONV_INDEXING_H
#define CL_CONV_INDEXING_H

#include "common/kernel.h"
#include "conv/args.h"

/* For the loops of kernels that are shaped for a GPU. A CPU only tests those, and compiles them
 * several times faster rolled. */
#if DEVICE_IS_CPU
#define UNROLL _Pragma("unroll 1")
#else
#define UNROLL _Pragma("unroll")
#endif

#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))

INLINE long element_at(tensor_strides strides, long n, long c, long y, long x) {
    return n * strides.n + c * strides.c + y * strides.y + x * strides.x;
}

/* The position that padding stands for, or a negative one where it is zero or out of reach. */
#define DEFINE_UNPAD(name, type)                                                                   \
    INLINE type name(type position, type size, bool reflect) {                                     \
        const type distance = max(position, -position);                                            \
        const type mirrored = min(distance, 2 * (size - 1) - distance);                            \
        return reflect || mirrored == position ? mirrored : -1;                                    \
    }
DEFINE_UNPAD(unpad, int)
DEFINE_UNPAD(unpad_wide, long)

#endif
