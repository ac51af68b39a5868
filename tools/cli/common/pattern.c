#include "cli/common/pattern.h"

#include <regex.h>

const char *cli_pattern_of(const cli_arguments *arguments) {
    return arguments->operand_count > 0 ? arguments->operands[0] : "^";
}

cli_status cli_pattern_search(const char *pattern, const char *text, bool *found) {
    regex_t expression;
    const int error = regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB);
    if (error != 0) {
        char reason[128];
        regerror(error, &expression, reason, sizeof reason);
        return CLI_USAGE("'%s' is not a regular expression: %s", pattern, reason);
    }
    *found = regexec(&expression, text, 0, NULL, 0) == 0;
    regfree(&expression);
    return CLI_OK;
}
