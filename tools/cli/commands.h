/* The subcommands, one file each. argv[0] is the subcommand's name. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/common/report.h"

cli_status cli_info(int argc, char **argv);
cli_status cli_run(int argc, char **argv);
cli_status cli_check(int argc, char **argv);
cli_status cli_bench(int argc, char **argv);
cli_status cli_tune(int argc, char **argv);
cli_status cli_cache(int argc, char **argv);

#endif
