/* The REGEX operand of bench and tune. */
#ifndef CLI_COMMON_PATTERN_H
#define CLI_COMMON_PATTERN_H

#include "cli/common/options.h"

/* The first operand; without one, a pattern that matches all. */
const char *cli_pattern_of(const cli_arguments *arguments);

/* Whether the POSIX extended expression matches anywhere in text. */
cli_status cli_pattern_search(const char *pattern, const char *text, bool *found);

#endif
