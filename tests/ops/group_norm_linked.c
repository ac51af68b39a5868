/* `pentacl check` poisons scratch before each run. In use it holds the mailboxes of the run before,
 * which a linked group norm must not take for its own. */
#include "ops/harness.h"
#include "reference/verify.h"

static void run_twice_on_one_scratch(const test_device *device, pentacl_layout layout,
                                     const char *variant) {
    pentacl_tensor_desc input;
    ASSERT_OK(pentacl_tensor_desc_init(&input, PENTACL_F32, 4, (int64_t[]){2, 16, 48, 40}, layout));
    ref_call call = call_on(PENTACL_OP_GROUP_NORM, input);
    call.group_norm.groups = 2;
    call.options.variant = variant;
    ref_inputs inputs[2];
    ref_instance instances[2];
    for (size_t i = 0; i < 2; i++) {
        ASSERT_OK(ref_inputs_create_seeded(&call, i + 1, &inputs[i]));
        ASSERT_OK(
            ref_instance_create(device->runtime, device->queue, &call, &inputs[i], &instances[i]));
    }
    pentacl_buffer *scratch = NULL;
    ASSERT_OK(pentacl_buffer_create(device->runtime, pentacl_plan_scratch_bytes(instances[0].plan),
                                    NULL, &scratch));
    for (size_t i = 0; i < 2; i++) {
        ref_instance run = instances[i];
        run.plan = instances[0].plan;
        run.args.scratch = (pentacl_operand){scratch, 0};
        ref_verdict verdict;
        ASSERT_OK(ref_instance_run(&run));
        ASSERT_OK(ref_verify(&run, REF_WHOLE, &verdict));
        assert_true(verdict.compared > 0);
        assert_int_equal(verdict.wrong, 0);
    }
    pentacl_buffer_destroy(scratch);
    for (size_t i = 0; i < 2; i++) {
        ref_instance_destroy(&instances[i]);
        ref_inputs_destroy(&inputs[i]);
    }
}

static void planes_ignore_the_mailboxes_of_an_earlier_run(void **state) {
    run_twice_on_one_scratch(*state, PENTACL_LAYOUT_CONTIGUOUS, "planes_linked");
}

static void pixels_ignore_the_mailboxes_of_an_earlier_run(void **state) {
    run_twice_on_one_scratch(*state, PENTACL_LAYOUT_CHANNELS_LAST, "pixels_linked");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planes_ignore_the_mailboxes_of_an_earlier_run),
        cmocka_unit_test(pixels_ignore_the_mailboxes_of_an_earlier_run),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
