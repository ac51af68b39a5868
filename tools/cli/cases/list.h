/* Case lists: CSV with the columns id, op, dtype, shape, layout and params, among any others. */
#ifndef CLI_CASES_LIST_H
#define CLI_CASES_LIST_H

#include "cli/cases/case.h"

enum { CLI_CASE_LIST_MAX_BYTES = 1 << 20, CLI_CASE_LIST_MAX_CASES = 4096 };

typedef struct cli_case_list {
    size_t count;
    cli_case *cases;
} cli_case_list;

/* Each gives at least one case, or fails and leaves nothing to destroy. */
cli_status cli_case_list_parse(const unsigned char *bytes, size_t size, cli_case_list *list);
cli_status cli_case_list_read(const char *path, cli_case_list *list);
/* A list of tools/bench/cases, by its name without ".csv". */
cli_status cli_case_list_builtin(const char *name, cli_case_list *list);

void cli_case_list_destroy(cli_case_list *list);

#endif
