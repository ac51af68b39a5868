/* Scan and merge are each other's gradient: <scan(x), y> = <x, merge(y)>. No reference is used. */
#include "ops/harness.h"

#include <math.h>

/* Small integers, so that both sides are exact. */
static ref_inputs integers(pentacl_tensor_desc desc, uint64_t seed) {
    ref_inputs inputs = {0};
    ref_random random = {seed};
    ASSERT_OK(ref_tensor_create(&desc, &inputs.tensors[REF_INPUT]));
    for (int64_t index = 0; index < ref_desc_count(&desc); index++)
        ref_tensor_set(&inputs.tensors[REF_INPUT], index,
                       (double)ref_random_between(&random, -999, 999));
    return inputs;
}

/* <op(x), y>; NaN if the variant declines. */
static double product(const test_device *device, pentacl_op op, const char *variant,
                      const ref_inputs *x, const ref_inputs *y) {
    ref_call call = call_on(op, x->tensors[REF_INPUT].desc);
    call.options.variant = variant;
    ref_instance instance;
    const pentacl_status status =
        ref_instance_create(device->runtime, device->queue, &call, x, &instance);
    if (status == PENTACL_ERROR_UNSUPPORTED)
        return NAN;
    ASSERT_OK(status);
    ref_tensor output;
    ASSERT_OK(ref_instance_run(&instance));
    ASSERT_OK(ref_instance_download(&instance, &output));
    double sum = 0;
    for (int64_t index = 0; index < ref_desc_count(&output.desc); index++)
        sum += ref_tensor_get(&output, index) * ref_tensor_get(&y->tensors[REF_INPUT], index);
    assert_true(isfinite(sum));
    ref_tensor_destroy(&output);
    ref_instance_destroy(&instance);
    return sum;
}

static void assert_every_variant_agrees(const test_device *device, pentacl_op op, double want,
                                        const ref_inputs *x, const ref_inputs *y) {
    for (size_t i = 0; pentacl_op_variant(op, i); i++) {
        const double got = product(device, op, pentacl_op_variant(op, i), x, y);
        if (!isnan(got) && got != want)
            fail_msg("%s, %s: %.0f, not %.0f", pentacl_op_name(op), pentacl_op_variant(op, i), got,
                     want);
    }
}

static void assert_adjoint(const test_device *device, pentacl_op scan, pentacl_op merge,
                           pentacl_tensor_desc planes) {
    ref_inputs x = integers(planes, 1);
    ref_inputs y = integers(DENSE(PENTACL_F32, 2, 4, 3, 12, 20), 2);
    const double want = product(device, scan, "general", &x, &y);
    assert_true(fabs(want) > 0);
    assert_every_variant_agrees(device, scan, want, &x, &y);
    assert_every_variant_agrees(device, merge, want, &y, &x);
    ref_inputs_destroy(&x);
    ref_inputs_destroy(&y);
}

static void merge_is_the_adjoint_of_scan(void **state) {
    assert_adjoint(*state, PENTACL_OP_CROSS_SCAN, PENTACL_OP_CROSS_MERGE,
                   DENSE(PENTACL_F32, 2, 3, 12, 20));
}

static void merge_1b1_is_the_adjoint_of_scan_1b1(void **state) {
    assert_adjoint(*state, PENTACL_OP_CROSS_SCAN_1B1, PENTACL_OP_CROSS_MERGE_1B1,
                   DENSE(PENTACL_F32, 2, 4, 3, 12, 20));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(merge_is_the_adjoint_of_scan),
        cmocka_unit_test(merge_1b1_is_the_adjoint_of_scan_1b1),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
