#include "reference/operators/operators.h"

#include <stdlib.h>

static int64_t plane_size(const pentacl_tensor_desc *desc, int axes) {
    int64_t size = 1;
    for (int axis = desc->rank - 1; axis >= 0 && axis >= desc->rank - axes; axis--)
        size *= desc->shape[axis];
    return size;
}

static pentacl_status set_up(ref_oracle *oracle) {
    const pentacl_tensor_desc *output = &oracle->call->tensors[REF_OUTPUT];
    oracle->part_size = plane_size(output, 2);
    switch (oracle->call->op) {
    case PENTACL_OP_CROSS_SCAN:
    case PENTACL_OP_CROSS_MERGE:
    case PENTACL_OP_CROSS_SCAN_1B1:
    case PENTACL_OP_CROSS_MERGE_1B1:
        oracle->part_size = plane_size(output, 1);
        oracle->expect = ref_expect_scan;
        return PENTACL_OK;
    case PENTACL_OP_UPSAMPLE_NEAREST2D:
        oracle->expect = ref_expect_upsample;
        return PENTACL_OK;
    case PENTACL_OP_TRIL:
        oracle->expect = ref_expect_tril;
        return PENTACL_OK;
    case PENTACL_OP_COPY:
        oracle->expect = ref_expect_copy;
        return PENTACL_OK;
    case PENTACL_OP_GROUP_NORM:
        return ref_set_up_group_norm(oracle);
    case PENTACL_OP_CONV_INSTANCE_NORM_RELU:
        return ref_set_up_conv(oracle);
    }
    return ref_fail(PENTACL_ERROR_INVALID, "op is %d, which has no reference",
                    (int)oracle->call->op);
}

pentacl_status ref_oracle_create(const ref_call *call, const ref_inputs *inputs,
                                 ref_oracle *oracle) {
    *oracle = (ref_oracle){.call = call, .tensors = inputs->tensors};
    const int64_t count = ref_desc_count(&call->tensors[REF_OUTPUT]);
    if (count == 0)
        return PENTACL_OK;
    const pentacl_status status = set_up(oracle);
    if (status == PENTACL_OK)
        oracle->part_count = count / oracle->part_size;
    else
        ref_oracle_destroy(oracle);
    return status;
}

void ref_oracle_destroy(ref_oracle *oracle) {
    ref_tensor_destroy(&oracle->widened_input);
    free(oracle->sums);
    free(oracle->magnitudes);
    free(oracle->row);
    *oracle = (ref_oracle){0};
}
