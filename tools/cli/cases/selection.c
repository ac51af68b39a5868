#include "cli/cases/selection.h"

#include "cli/common/pattern.h"

#include <string.h>

static cli_status keep_matching(const char *pattern, cli_selection *selection) {
    cli_case_list *list = &selection->list;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        bool found = false;
        CLI_TRY(cli_pattern_search(pattern, list->cases[i].id, &found));
        if (found) {
            const int width = (int)strlen(list->cases[i].id);
            selection->id_width = width > selection->id_width ? width : selection->id_width;
            list->cases[kept++] = list->cases[i];
        }
    }
    list->count = kept;
    return kept > 0 ? CLI_OK : CLI_FAIL("no case has an id that matches '%s'", pattern);
}

static cli_status open_parts(cli_selection *selection, const cli_arguments *arguments) {
    if (selection->path != NULL && selection->builtin != NULL) {
        return CLI_USAGE("give --cases or --builtin, not both");
    }
    if (selection->path != NULL) {
        CLI_TRY(cli_case_list_read(selection->path, &selection->list));
    } else if (selection->builtin != NULL) {
        CLI_TRY(cli_case_list_builtin(selection->builtin, &selection->list));
    }
    CLI_TRY(cli_device_open(arguments->device, &selection->device));
    if (selection->list.count == 0) {
        const bool is_cpu = selection->device.info.device_type == PENTACL_DEVICE_CPU;
        CLI_TRY(cli_case_list_builtin(is_cpu ? "workloads-cpu" : "workloads", &selection->list));
    }
    selection->id_width = (int)strlen("id");
    return keep_matching(cli_pattern_of(arguments), selection);
}

cli_status cli_selection_open(cli_selection *selection, const cli_arguments *arguments) {
    const cli_status status = open_parts(selection, arguments);
    if (status != CLI_OK) {
        cli_selection_close(selection);
    }
    return status;
}

void cli_selection_close(cli_selection *selection) {
    cli_case_list_destroy(&selection->list);
    cli_device_close(&selection->device);
}
