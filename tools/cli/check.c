/* pentacl check: every variant against the C reference on this device. */
#include "reference/check/check.h"
#include "cli/commands.h"
#include "cli/common/device.h"
#include "cli/common/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { FAILURES_SHOWN = 5 };

/* The row for whatever the library chooses, with its defaults and the user's tuning. */
static const char automatic[] = "auto";

typedef struct check_session {
    ref_check_options options;
    const char *variant; /* NULL: all */
    cli_list skipped;
    bool verbose;
    cli_device device;
    int failures_in_row;
    int64_t passed;
    int64_t failed;
} check_session;

static void show_start(void *user, const char *description) {
    const check_session *session = user;
    if (session->verbose) {
        cli_note("%s", description);
    } else {
        cli_progress("%.70s", description);
    }
}

static void show_failure(void *user, const char *description, const char *planned,
                         const char *why) {
    check_session *session = user;
    if (session->failures_in_row++ < FAILURES_SHOWN || session->verbose) {
        cli_progress_clear();
        printf("FAILED %s\n  with %s: %s\n", description, planned, why);
        fflush(stdout);
    }
}

static cli_status check_variant(check_session *session, const char *variant) {
    for (size_t i = 0; i < session->skipped.count; i++) {
        if (strcmp(session->skipped.items[i], variant) == 0) {
            return CLI_OK;
        }
    }
    ref_check_options *options = &session->options;
    options->variant = strcmp(variant, automatic) == 0 ? NULL : variant;
    session->failures_in_row = 0;
    ref_tally tally;
    if (ref_check(session->device.runtime, session->device.queue, options, &tally) != PENTACL_OK) {
        return CLI_FAIL("%s", ref_last_error());
    }
    session->passed += tally.passed;
    session->failed += tally.failed;
    cli_progress_clear();
    printf("%-24s %-16s %6" PRId64 " %6" PRId64 " %8" PRId64 " %10.0f%%\n",
           pentacl_op_name(options->selection.op), variant, tally.passed, tally.failed,
           tally.declined, 100 * tally.worst_error);
    if (tally.passed + tally.failed == 0 && tally.declined > 0) {
        printf("  not run: %s\n", tally.last_decline);
    }
    fflush(stdout);
    return CLI_OK;
}

/* `wanted` may carry parameters after a colon. */
static bool has_variant(pentacl_op op, const char *wanted) {
    const size_t length = strcspn(wanted, ":");
    const char *name = NULL;
    for (size_t i = 0; (name = pentacl_op_variant(op, i)) != NULL; i++) {
        if (strlen(name) == length && strncmp(name, wanted, length) == 0) {
            return true;
        }
    }
    return strcmp(wanted, automatic) == 0;
}

static cli_status check_op(check_session *session, pentacl_op op) {
    session->options.selection.op = op;
    if (session->variant != NULL) {
        return check_variant(session, session->variant);
    }
    for (size_t i = 0; pentacl_op_variant(op, i) != NULL; i++) {
        CLI_TRY(check_variant(session, pentacl_op_variant(op, i)));
    }
    return check_variant(session, automatic);
}

static cli_status check_ops(check_session *session, uint64_t ops) {
    const pentacl_runtime_info *info = &session->device.info;
    printf("%s, driver %s, profile %s\n", info->device_name, info->driver_version, info->profile);
    printf("%-24s %-16s %6s %6s %8s %11s\n", "operator", "variant", "passed", "failed", "declined",
           "worst/bound");
    fflush(stdout);
    for (pentacl_op op = 0; pentacl_op_name(op) != NULL; op++) {
        if (ops >> op & 1) {
            CLI_TRY(check_op(session, op));
        }
    }
    printf("%" PRId64 " passed, %" PRId64 " failed\n", session->passed, session->failed);
    if (session->failed > 0) {
        return CLI_FAIL("%" PRId64 " cases failed; add --case NUMBER to run one alone",
                        session->failed);
    }
    return session->passed > 0 ? CLI_OK : CLI_FAIL("no case ran, so nothing was checked");
}

/* The operators that the operands name, or all, less those without the wanted variant. */
static cli_status select_ops(const cli_arguments *arguments, const char *variant, uint64_t *ops) {
    *ops = arguments->operand_count == 0 ? UINT64_MAX : 0;
    for (size_t i = 0; i < arguments->operand_count; i++) {
        pentacl_op op = 0;
        CLI_TRY(cli_parse_op(arguments->operands[i], &op));
        *ops |= UINT64_C(1) << op;
    }
    uint64_t offering = 0;
    for (pentacl_op op = 0; pentacl_op_name(op) != NULL; op++) {
        offering |= (uint64_t)(variant == NULL || has_variant(op, variant)) << op;
    }
    *ops &= offering;
    return *ops != 0 ? CLI_OK
                     : CLI_USAGE("--variant is '%s', which none of these operators has; "
                                 "'pentacl check --list' names them",
                                 variant);
}

static void list_variants(uint64_t ops) {
    for (pentacl_op op = 0; pentacl_op_name(op) != NULL; op++) {
        for (size_t i = 0; (ops >> op & 1) && pentacl_op_variant(op, i) != NULL; i++) {
            printf("%s %s\n", pentacl_op_name(op), pentacl_op_variant(op, i));
        }
    }
}

static cli_status parse_count(const char *text, void *target) {
    CLI_TRY(cli_parse_integer(text, target));
    return *(int64_t *)target > 0 ? CLI_OK : CLI_USAGE("'%s' is not a positive number", text);
}

cli_status cli_check(int argc, char **argv) {
    check_session session = {.options = {.on_start = show_start, .on_failure = show_failure}};
    ref_selection *selection = &session.options.selection;
    bool depths[REF_LARGE + 1] = {false};
    bool list = false;
    int64_t seed = 1;
    const cli_option options[] = {
        {"variant", 0, "NAME", cli_parse_text, (void *)&session.variant,
         "only this one, as NAME[:parameter=value...]; 'auto' is the library's choice"},
        {"skip", 0, "NAME", cli_parse_repeated, &session.skipped,
         "leave out this variant; repeatable"},
        {"dtype", 0, "TYPE", cli_parse_dtype, &selection->dtype, "only this type"},
        {"quick", 0, NULL, cli_parse_flag, &depths[REF_QUICK], "small cases in f16 and f32"},
        {"full", 0, NULL, cli_parse_flag, &depths[REF_FULL],
         "every shape in every layout, and more convolution windows"},
        {"large", 0, NULL, cli_parse_flag, &depths[REF_LARGE],
         "only tensors of over 2^32 elements, where memory allows"},
        {"min-elements", 0, "N", parse_count, &selection->min_elements,
         "leave out cases with no tensor this large"},
        {"max-elements", 0, "N", parse_count, &selection->max_elements,
         "leave out cases with a larger tensor"},
        {"max-cases", 0, "N", parse_count, &session.options.max_cases,
         "stop each variant after this many"},
        {"seed", 0, "N", cli_parse_integer, &seed, "of the data and the random cases (default: 1)"},
        {"case", 0, "NUMBER", parse_count, &session.options.only_case, "only this case"},
        {"verbose", 'v', NULL, cli_parse_flag, &session.verbose,
         "name each case before it runs, and show every failure"},
        {"list", 'l', NULL, cli_parse_flag, &list, "list the variants and stop"},
    };
    const cli_syntax syntax = {
        .usage = "check [OP...] [options]",
        .about = "Runs every variant on this device and compares it with the C reference, on many\n"
                 "shapes, types and layouts. A variant is skipped for the cases that it declines.",
        .max_operands = SIZE_MAX,
        .options = options,
        .option_count = CLI_COUNT(options),
    };
    cli_arguments arguments;
    CLI_TRY(cli_parse_arguments(&syntax, argc, argv, &arguments));
    if (depths[REF_QUICK] + depths[REF_FULL] + depths[REF_LARGE] > 1) {
        return CLI_USAGE("give only one of --quick, --full and --large");
    }
    for (ref_depth depth = REF_QUICK; depth <= REF_LARGE; depth++) {
        selection->depth = depths[depth] ? depth : selection->depth;
    }
    selection->seed = (uint64_t)seed;
    session.options.user = &session;
    uint64_t ops = 0;
    CLI_TRY(select_ops(&arguments, session.variant, &ops));
    if (list) {
        list_variants(ops);
        return CLI_OK;
    }
    CLI_TRY(cli_device_open(arguments.device, &session.device));
    const cli_status status = check_ops(&session, ops);
    cli_device_close(&session.device);
    return status;
}
