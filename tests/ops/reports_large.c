/* Reported faults that only tensors of over 4 GiB expose. */
#include "ops/harness.h"

static void channels_last_indices_pass_32_bits(void **state) {
    const int64_t pixels = INT64_C(32769) * 65536;
    skip_without_room_for(*state, 2 * (uint64_t)pixels);
    literal_call upsample = {call_on(PENTACL_OP_UPSAMPLE_NEAREST2D, DENSE(PENTACL_U8, 1, 2, 1, 1)),
                             {NUMBERS(7, 9)}};
    ASSERT_OK(ref_forward(pentacl_tensor_desc_init(&upsample.call.tensors[REF_OUTPUT], PENTACL_U8,
                                                   4, (int64_t[]){1, 2, 32769, 65536},
                                                   PENTACL_LAYOUT_CHANNELS_LAST)));
    const stretch ends[] = {
        {0, NUMBERS(7), 0}, {pixels - 2, NUMBERS(7, 7, 9, 9), 0}, {2 * pixels - 1, NUMBERS(9), 0}};
    assert_every_variant_gives(*state, &upsample, ends, COUNT(ends));
}

static void mask_is_right_past_element_2_to_the_32(void **state) {
    const int64_t columns = 65536;
    const int64_t count = (columns + 1) * columns;
    skip_without_room_for(*state, (uint64_t)count);
    literal_call tril = {call_on(PENTACL_OP_TRIL, DENSE(PENTACL_U8, columns + 1, columns)),
                         {NUMBERS(1)}};
    tril.call.tensors[REF_INPUT].strides[0] = tril.call.tensors[REF_INPUT].strides[1] = 0;
    tril.call.tril.diagonal = -2;
    const stretch last_row[] = {{count - columns - 3, NUMBERS(1, 0, 0, 1, 1), 0},
                                {count - 3, NUMBERS(1, 1, 0), 0}};
    assert_every_variant_gives(*state, &tril, last_row, COUNT(last_row));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(channels_last_indices_pass_32_bits),
        cmocka_unit_test(mask_is_right_past_element_2_to_the_32),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
