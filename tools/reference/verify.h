/* Compares a device's output with the reference, within the tolerances of docs/operators.md. */
#ifndef REF_VERIFY_H
#define REF_VERIFY_H

#include "reference/instance.h"

#define REF_MESSAGE_SIZE 256

typedef enum ref_coverage {
    REF_WHOLE = 0,
    /* Stretches of a few planes, groups or channels, the first and last included, read alone. */
    REF_SAMPLE
} ref_coverage;

typedef struct ref_verdict {
    int64_t compared;
    int64_t wrong;
    double worst_error; /* the largest error among right elements, as a share of its bound */
    char first_wrong[REF_MESSAGE_SIZE]; /* its place, both values and the bound */
} ref_verdict;

/* Both return PENTACL_OK if the comparison could be made; the output is right if wrong is 0. */

/* Waits for the queue. An output that aliases an input must have had one run since its reset. */
pentacl_status ref_verify(const ref_instance *instance, ref_coverage coverage,
                          ref_verdict *verdict);
/* The whole of an output that is on the host already. */
pentacl_status ref_verify_tensor(const ref_call *call, const ref_inputs *inputs,
                                 const ref_tensor *output, ref_verdict *verdict);

#endif
