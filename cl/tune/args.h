/* The arguments of the tuner's kernels. A work-item takes 16 bytes, and buffers are whole groups.
 */
#ifndef CL_TUNE_ARGS_H
#define CL_TUNE_ARGS_H

#include "common/shared.h"

#define TUNE_ITEMS 64
#define TUNE_GROUP_BYTES 1024

/* Each word is (noise & random_bits) | set_bits, with some of sign_bits. */
typedef struct tune_fill_args {
    u32 seed;
    u32 random_bits;
    u32 set_bits;
    u32 sign_bits;
} tune_fill_args;

typedef struct tune_compare_args {
    i32 type; /* TYPE_NONE: only the same bits will do */
    float tolerance;
} tune_compare_args;

#endif
