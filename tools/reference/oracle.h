/* The right answer for each element of a call's output, in double, with the error it may have.
 *
 * The output is a row of equal parts (planes, groups, channels), each worked out on its own, so a
 * sample of a huge tensor costs only its own parts. */
#ifndef REF_ORACLE_H
#define REF_ORACLE_H

#include "reference/data.h"

typedef struct ref_expected {
    double value;
    double bound;
    bool exact;    /* only `bits` will do */
    uint64_t bits; /* as ref_element_bits gives them */
} ref_expected;

typedef struct ref_moments {
    double mean;
    double variance;
} ref_moments;

typedef struct ref_oracle ref_oracle;

struct ref_oracle {
    const ref_call *call;
    const ref_tensor *tensors; /* by slot */
    int64_t part_count;
    int64_t part_size;
    double part_cost; /* of selecting one, in multiply-adds */
    /* Prepares for a part. NULL where elements need no preparation. */
    void (*select)(ref_oracle *oracle, int64_t part);
    /* For an index into the whole output that lies in the selected part. */
    ref_expected (*expect)(const ref_oracle *oracle, int64_t index);

    /* The operator's own. */
    ref_moments moments;
    ref_tensor widened_input;
    double *sums;
    double *magnitudes;
    double *row;
};

/* The call must be valid, with its output described. It and inputs must outlive the oracle. */
pentacl_status ref_oracle_create(const ref_call *call, const ref_inputs *inputs,
                                 ref_oracle *oracle);
void ref_oracle_destroy(ref_oracle *oracle);

#endif
