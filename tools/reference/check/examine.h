/* All that one planned call must get right. */
#ifndef REF_CHECK_EXAMINE_H
#define REF_CHECK_EXAMINE_H

#include "reference/verify.h"

/* The status of a run that the device got wrong. */
#define REF_WRONG PENTACL_ERROR_DEVICE

/* ref_instance_run, except where the checker's own tests spoil the result. */
typedef pentacl_status (*ref_run_fn)(const ref_instance *instance);

/* Runs a fresh instance on poisoned scratch. The output must match the reference, and no byte
 * around it or around the scratch may change. With REF_WHOLE, nor may any in its gaps or in the
 * inputs, and a second run, on other poison, must give the same bits. */
pentacl_status ref_examine(ref_instance *instance, ref_coverage coverage, ref_run_fn run,
                           ref_verdict *verdict);

#endif
