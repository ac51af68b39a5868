/* The host time that a plan takes once its programs are loaded. */
#ifndef CLI_MEASURE_PLANNING_H
#define CLI_MEASURE_PLANNING_H

#include "cli/common/options.h"

/* Warms up each operator that matches, plans random shapes with compiling forbidden, and prints a
 * row. */
cli_status cli_bench_planning(const cli_arguments *arguments, bool csv);

#endif
