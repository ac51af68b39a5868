/* Wall time of work on a device. */
#ifndef CLI_MEASURE_TIMING_H
#define CLI_MEASURE_TIMING_H

#include "cli/common/device.h"
#include "reference/instance.h"

double cli_now_us(void);
/* Sorts the values. */
double cli_median(double *values, size_t count);

/* The median time per call, over batches of calls enqueued back to back. */
cli_status cli_time_instance(const cli_device *device, const ref_instance *instance,
                             double *time_us);

/* Bytes read plus bytes written by a large copy: the driver's or pentacl's, whichever is faster. */
cli_status cli_measure_copy(const cli_device *device, double *bytes_per_us);

#endif
