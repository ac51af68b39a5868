#include "cli/check/workers.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void run_worker(const cli_workers *workers, int pipe_end, cli_work_fn work,
                                 void *user) {
    /* With no reader left here, a write ends the worker once its parent is gone. */
    for (int i = 0; i <= workers->count; i++) {
        fclose(workers->reports[i]);
    }
    FILE *report = fdopen(pipe_end, "wb");
    if (report == NULL) {
        exit(EXIT_FAILURE);
    }
    setvbuf(report, NULL, _IONBF, 0);
    work(user, workers->count, report);
    exit(fclose(report) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static cli_status start_worker(cli_workers *workers, cli_work_fn work, void *user) {
    int ends[2];
    if (pipe(ends) != 0) {
        return CLI_FAIL("cannot make a pipe: %s; try --jobs 1", strerror(errno));
    }
    FILE *report = workers->reports[workers->count] = fdopen(ends[0], "rb");
    const pid_t process = report != NULL ? fork() : -1;
    if (process == 0) {
        run_worker(workers, ends[1], work, user);
    }
    const int error = errno;
    close(ends[1]);
    if (process < 0) {
        (void)(report != NULL ? fclose(report) : close(ends[0]));
        return CLI_FAIL("cannot start a worker: %s; try --jobs 1", strerror(error));
    }
    workers->processes[workers->count++] = process;
    return CLI_OK;
}

cli_status cli_workers_start(cli_workers *workers, int count, cli_work_fn work, void *user) {
    workers->count = 0;
    fflush(NULL);
    while (workers->count < count) {
        CLI_TRY(start_worker(workers, work, user));
    }
    return CLI_OK;
}

cli_status cli_workers_read(const cli_workers *workers, int index, void *record, size_t size) {
    return fread(record, size, 1, workers->reports[index]) == 1
               ? CLI_OK
               : CLI_FAIL("a worker ended early; --verbose names the case that it was running");
}

cli_status cli_workers_finish(cli_workers *workers, cli_status status) {
    for (int i = 0; i < workers->count && status != CLI_OK; i++) {
        kill(workers->processes[i], SIGTERM);
    }
    for (int i = 0; i < workers->count; i++) {
        int outcome = 0;
        const pid_t ended = waitpid(workers->processes[i], &outcome, 0);
        if (ended > 0 && outcome != 0 && status == CLI_OK) {
            status = CLI_FAIL("a worker did not end cleanly (wait status %d)", outcome);
        }
        fclose(workers->reports[i]);
    }
    return status;
}
