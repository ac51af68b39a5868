/* The host's half of a sweep: see cl/common/sweep_args.h. */
#ifndef PCL_OPS_SWEEP_H
#define PCL_OPS_SWEEP_H

#include "common/sweep_args.h"
#include <pentacl/pentacl.h>

/* Sweeps an output, and the input beside it, in the order of the output's memory. `shape` has their
 * rank and no empty axis. Axes that act as one are joined. */
void pcl_sweep_init(sweep *walk, const pentacl_tensor_desc *input,
                    const pentacl_tensor_desc *output, const int64_t *shape,
                    const int32_t *label_steps);

#endif
