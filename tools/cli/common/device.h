/* The device that a subcommand works on. */
#ifndef CLI_COMMON_DEVICE_H
#define CLI_COMMON_DEVICE_H

#include "cli/common/report.h"

typedef struct cli_device {
    pentacl_runtime *runtime;
    pentacl_queue *queue;
    pentacl_runtime_info info; /* as of opening */
} cli_device;

/* Options that log to stderr. selector is the value of --device, or NULL. */
pentacl_runtime_options cli_runtime_options(const char *selector);

/* On failure there is nothing to close. */
cli_status cli_device_open(const char *selector, cli_device *device);
cli_status cli_device_open_with(const pentacl_runtime_options *options, cli_device *device);
void cli_device_close(cli_device *device);

#endif
