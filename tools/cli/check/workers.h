/* Worker processes that report to their parent in records of a fixed size. They are processes
 * because drivers compile one program at a time in each. */
#ifndef CLI_CHECK_WORKERS_H
#define CLI_CHECK_WORKERS_H

#include "cli/common/report.h"

#include <stdio.h>
#include <sys/types.h>

enum { CLI_MAX_WORKERS = 64 };

typedef struct cli_workers {
    int count;
    pid_t processes[CLI_MAX_WORKERS];
    FILE *reports[CLI_MAX_WORKERS];
} cli_workers;

/* Runs in a worker, which ends when it returns. */
typedef void (*cli_work_fn)(void *user, int index, FILE *report);

/* Call it before any use of OpenCL, which does not survive a fork. Finish even if it fails. */
cli_status cli_workers_start(cli_workers *workers, int count, cli_work_fn work, void *user);
cli_status cli_workers_read(const cli_workers *workers, int index, void *record, size_t size);
/* Waits for all, after stopping them if `status` is a failure. Returns the first failure. */
cli_status cli_workers_finish(cli_workers *workers, cli_status status);

#endif
