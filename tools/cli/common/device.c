#include "cli/common/device.h"

static void log_to_stderr(void *user, pentacl_log_level level, const char *message) {
    (void)user;
    cli_note("%s%s", level == PENTACL_LOG_WARNING ? "warning: " : "", message);
}

pentacl_runtime_options cli_runtime_options(const char *selector) {
    pentacl_runtime_options options = PENTACL_RUNTIME_OPTIONS_DEFAULTS;
    options.device = selector;
    options.log = log_to_stderr;
    return options;
}

static cli_status open_parts(const pentacl_runtime_options *options, cli_device *device) {
    CLI_TRY(cli_library(pentacl_runtime_create(options, &device->runtime)));
    CLI_TRY(cli_library(pentacl_runtime_get_info(device->runtime, &device->info)));
    return cli_library(pentacl_queue_create(device->runtime, NULL, &device->queue));
}

cli_status cli_device_open(const char *selector, cli_device *device) {
    const pentacl_runtime_options options = cli_runtime_options(selector);
    return cli_device_open_with(&options, device);
}

cli_status cli_device_open_with(const pentacl_runtime_options *options, cli_device *device) {
    *device = (cli_device){.info.struct_size = sizeof device->info};
    const cli_status status = open_parts(options, device);
    if (status != CLI_OK) {
        cli_device_close(device);
    }
    return status;
}

void cli_device_close(cli_device *device) {
    if (device->queue != NULL) {
        /* Some drivers crash if the process exits while they compile or run a kernel. */
        (void)pentacl_queue_finish(device->queue);
    }
    pentacl_queue_destroy(device->queue);
    pentacl_runtime_destroy(device->runtime);
    *device = (cli_device){0};
}
