/* A sweep visits the elements of two strided tensors of one shape. Each element also has a label,
 * linear in its coordinates: its channel, say, or its distance from a diagonal. */
#ifndef CL_COMMON_SWEEP_ARGS_H
#define CL_COMMON_SWEEP_ARGS_H

#include "common/wide_divide.h"

typedef struct sweep_axis {
    wide_divisor size;
    u64 input_stride;
    u64 output_stride;
} sweep_axis;

typedef struct sweep {
    sweep_axis axes[MAX_RANK]; /* the fastest first */
    i32 label_steps[MAX_RANK];
    u64 elements;
    i64 rank;
} sweep;

#endif
