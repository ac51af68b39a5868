/* The host time that a plan takes once its programs are loaded. */
#ifndef CLI_MEASURE_PLANNING_H
#define CLI_MEASURE_PLANNING_H

#include "cli/common/device.h"

#include <stdbool.h>

/* Warms each operator up, plans random shapes with compiling forbidden, and prints a row for it. */
cli_status cli_bench_planning(const cli_device *device, bool csv);

#endif
