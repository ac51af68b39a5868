/* The values that a call reads, and seeded values that are the same on every machine. */
#ifndef REF_DATA_H
#define REF_DATA_H

#include "reference/call.h"

/* A tensor for each of a call's inputs, described as in the call. The rest are all zeros. */
typedef struct ref_inputs {
    ref_tensor tensors[REF_SLOTS];
} ref_inputs;

/* Fractional values at the scale of a trained layer, or random bits for operators that only move
 * data. A large tensor repeats with a prime period, so its size costs no time. */
pentacl_status ref_inputs_create_seeded(const ref_call *call, uint64_t seed, ref_inputs *inputs);
void ref_inputs_destroy(ref_inputs *inputs);

/* Any state is a good seed. */
typedef struct ref_random {
    uint64_t state;
} ref_random;

uint64_t ref_random_bits(ref_random *random);
/* From low to high, both included. */
int64_t ref_random_between(ref_random *random, int64_t low, int64_t high);
/* Bell-shaped, with mean 0 and deviation 1. */
double ref_random_normal(ref_random *random);

#endif
