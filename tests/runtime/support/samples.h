/* A typical call of each operator, at any size. */
#ifndef TESTS_RUNTIME_SUPPORT_SAMPLES_H
#define TESTS_RUNTIME_SUPPORT_SAMPLES_H

#include "reference/verify.h"

#define FAMILY_COUNT 6
/* One operator of each family, and the copy. */
extern const pentacl_op family_ops[FAMILY_COUNT];

/* shape is N,C,H,W. A convolution is 3x3 with a norm, and keeps the shape. */
ref_call sample_call(pentacl_op op, pentacl_dtype dtype, pentacl_layout layout,
                     const int64_t shape[4]);
/* In f32, contiguous, small and odd. */
ref_call small_call(pentacl_op op);
/* Plans the call, and keeps only the status. A NULL variant is the library's choice. */
pentacl_status try_variant(pentacl_runtime *runtime, ref_call call, const char *variant);

/* A call with its seeded inputs on a device. It must not move. */
typedef struct sample {
    ref_inputs inputs;
    ref_instance instance;
} sample;

/* These assert nothing, so any thread may call them. */
pentacl_status sample_open(sample *made, pentacl_runtime *runtime, pentacl_queue *queue,
                           ref_call call);
void sample_close(sample *open);
/* Checks the output, and then poisons it for the next run. */
bool sample_is_right(sample *open);

#endif
