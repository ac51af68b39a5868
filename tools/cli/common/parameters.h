/* The operators' parameters as text, for the flags of `run` and the params of a case list. */
#ifndef CLI_COMMON_PARAMETERS_H
#define CLI_COMMON_PARAMETERS_H

#include "cli/common/options.h"
#include "reference/call.h"

/* Sets of operators, one bit for each. */
enum {
    CLI_MERGES = 1 << PENTACL_OP_CROSS_MERGE | 1 << PENTACL_OP_CROSS_MERGE_1B1,
    CLI_SEQUENCE_READERS = CLI_MERGES | 1 << PENTACL_OP_CROSS_SCAN_1B1,
    CLI_SCANS = CLI_SEQUENCE_READERS | 1 << PENTACL_OP_CROSS_SCAN,
    CLI_UPSAMPLE = 1 << PENTACL_OP_UPSAMPLE_NEAREST2D,
    CLI_GROUP_NORM = 1 << PENTACL_OP_GROUP_NORM,
    CLI_TRIL = 1 << PENTACL_OP_TRIL,
    CLI_CONV = 1 << PENTACL_OP_CONV_INSTANCE_NORM_RELU,
    CLI_NORMS = CLI_GROUP_NORM | CLI_CONV
};

static inline bool cli_op_in(pentacl_op op, int ops) { return (ops >> op & 1) != 0; }

typedef struct cli_parameter {
    int ops;           /* that take it */
    cli_option option; /* its target is to be a ref_call */
} cli_parameter;

/* The parameters in turn; NULL past the last. */
const cli_parameter *cli_parameter_at(size_t index);

/* Sizes such as "2x3x4", none negative. */
cli_status cli_parse_shape(const char *text, int64_t shape[PENTACL_MAX_RANK], int32_t *rank);
cli_status cli_parse_pair(const char *text, void *target);          /* int64_t[2]: N or HxW */
cli_status cli_parse_channels_last(const char *text, void *target); /* bool: nchw or nhwc */

/* How the operator's input lies in memory. */
pentacl_layout cli_input_layout(pentacl_op op, bool channels_last);

#endif
