/* A sweep visits the elements of two strided tensors of one shape. Each element also has a label,
 * linear in its coordinates: its channel, say, or its distance from a diagonal. */
#ifndef CL_COMMON_SWEEP_ARGS_H
#define CL_COMMON_SWEEP_ARGS_H

#include "common/shared.h"

typedef struct sweep_axis {
    u64 size;
    u64 input_stride;
    u64 output_stride;
    i32 label_step;
    fast_divisor divisor; /* the size, for 32-bit indices */
} sweep_axis;

typedef struct sweep {
    sweep_axis axes[MAX_RANK]; /* the fastest first */
    u64 elements;
    i64 rank;
} sweep;

#endif
