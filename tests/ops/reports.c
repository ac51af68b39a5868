/* Faults that users of other libraries met, each on the small input that exposes it. */
#include "ops/harness.h"

#include <math.h>
#include <pentacl/opencl.h>

#define CONV PENTACL_OP_CONV_INSTANCE_NORM_RELU
#define IOTA NUMBERS(0, 1, 2, 3, 4, 5, 6, 7)
#define NORM_TOLERANCE 2e-5

static void partial_tile_reads_nothing_past_the_input(void **state) {
    const literal_call merge = {
        call_on(PENTACL_OP_CROSS_MERGE_1B1, DENSE(PENTACL_F32, 1, 4, 1, 2, 3)),
        {NUMBERS(0, 1, 2, 3, 4, 5)}};
    assert_output(*state, &merge,
                  NUMBERS(0, 1, 2, 3, 4, 5, 0, 2, 4, 1, 3, 5, 5, 4, 3, 2, 1, 0, 5, 3, 1, 4, 2, 0),
                  0);
}

static cl_device_id device_of(pentacl_queue *queue) {
    cl_device_id device = NULL;
    assert_int_equal(clGetCommandQueueInfo(pentacl_queue_cl_queue(queue), CL_QUEUE_DEVICE,
                                           sizeof(cl_device_id), &device, NULL),
                     CL_SUCCESS);
    return device;
}

/* The test's environment asks PoCL for two devices. */
static void work_goes_to_the_second_device(void **state) {
    const literal_call scan = {call_on(PENTACL_OP_CROSS_SCAN, DENSE(PENTACL_F32, 1, 1, 2, 3)),
                               {IOTA}};
    const numbers want =
        NUMBERS(0, 1, 2, 3, 4, 5, 0, 3, 1, 4, 2, 5, 5, 4, 3, 2, 1, 0, 5, 2, 4, 1, 3, 0);
    const test_device *first = *state;
    assert_output(first, &scan, want, 0);

    pentacl_runtime_info info = {.struct_size = sizeof info};
    ASSERT_OK(ref_forward(pentacl_runtime_get_info(first->runtime, &info)));
    const char selector[] = {(char)('0' + info.platform_index), ':',
                             info.device_index == 0 ? '1' : '0', '\0'};
    pentacl_runtime_options options = PENTACL_RUNTIME_OPTIONS_DEFAULTS;
    options.device = selector;
    test_device second;
    const pentacl_status status = ref_forward(pentacl_runtime_create(&options, &second.runtime));
    if (status == PENTACL_ERROR_NO_DEVICE)
        skip();
    ASSERT_OK(status);
    ASSERT_OK(ref_forward(pentacl_queue_create(second.runtime, NULL, &second.queue)));
    assert_ptr_equal(device_of(second.queue), pentacl_runtime_cl_device(second.runtime));
    assert_ptr_not_equal(device_of(second.queue), device_of(first->queue));
    assert_output(&second, &scan, want, 0);
    close_device(&(void *){&second});
}

static literal_call upsample_of_iota(int64_t height, int64_t width, numbers iota) {
    return (literal_call){
        call_on(PENTACL_OP_UPSAMPLE_NEAREST2D, DENSE(PENTACL_F32, 1, 1, height, width)), {iota}};
}

static void doubling_honours_the_given_scale(void **state) {
    static const double rows[] = {0, 0, 0, 1, 1, 2, 2, 3};
    static const double columns[] = {0, 0, 0, 0, 1, 1};
    literal_call upsample = upsample_of_iota(4, 2, IOTA);
    upsample.call.tensors[REF_OUTPUT] = DENSE(PENTACL_F32, 1, 1, 8, 6);
    upsample.call.upsample.scale[0] = 2.05;
    upsample.call.upsample.scale[1] = 3.15;
    double want[COUNT(rows) * COUNT(columns)];
    for (size_t i = 0; i < COUNT(want); i++)
        want[i] = 2 * rows[i / COUNT(columns)] + columns[i % COUNT(columns)];
    assert_output(*state, &upsample, (numbers){COUNT(want), want}, 0);
}

static void exact_mode_has_the_half_pixel(void **state) {
    literal_call upsample = upsample_of_iota(1, 4, IOTA);
    upsample.call.upsample.size[0] = 1;
    upsample.call.upsample.size[1] = 6;
    upsample.call.upsample.mode = PENTACL_UPSAMPLE_EXACT;
    assert_output(*state, &upsample, NUMBERS(0, 1, 1, 2, 3, 3), 0);
}

static void size_from_a_scale_rounds_down(void **state) {
    static const double zeros[119 * 119];
    literal_call upsample = upsample_of_iota(88, 88, NUMBERS(0));
    upsample.call.upsample.scale[0] = upsample.call.upsample.scale[1] = 120.0 / 88;
    assert_output(*state, &upsample, (numbers){COUNT(zeros), zeros}, 0);
}

static literal_call one_group(pentacl_dtype dtype, numbers values) {
    return (literal_call){call_on(PENTACL_OP_GROUP_NORM, DENSE(dtype, 1, 1, (int64_t)values.count)),
                          {values}};
}

static void variance_does_not_cancel(void **state) {
    const literal_call norm = one_group(PENTACL_F32, NUMBERS(9999, 10001, 9999, 10001));
    assert_output(*state, &norm, NUMBERS(-0.999995, 0.999995, -0.999995, 0.999995), NORM_TOLERANCE);
}

static void spare_lanes_stay_out_of_the_next_group(void **state) {
    literal_call norm = {call_on(PENTACL_OP_GROUP_NORM, DENSE(PENTACL_F32, 1, 6, 1)),
                         {NUMBERS(1, 2, 3, 101, 102, 103)}};
    norm.call.group_norm.groups = 2;
    assert_output(*state, &norm, NUMBERS(-1.224736, 0, 1.224736, -1.224736, 0, 1.224736),
                  NORM_TOLERANCE);
}

static void f16_statistics_do_not_overflow(void **state) {
    const literal_call norm = one_group(PENTACL_F16, NUMBERS(512, -512, 512, -512));
    assert_output(*state, &norm, NUMBERS(1, -1, 1, -1), 0);
}

static void long_sum_does_not_drift(void **state) {
    const int64_t count = INT64_C(1) << 26;
    skip_without_room_for(*state, (uint64_t)count * sizeof(float));
    const literal_call norm = {call_on(PENTACL_OP_GROUP_NORM, DENSE(PENTACL_F32, 1, 1, count)),
                               {NUMBERS(0, 1)}};
    const numbers want = NUMBERS(-0.99998, 0.99998);
    const stretch ends[] = {{0, want, NORM_TOLERANCE}, {count - 2, want, NORM_TOLERANCE}};
    assert_every_variant_gives(*state, &norm, ends, COUNT(ends));
}

static void absent_gamma_or_beta_is_not_read(void **state) {
    literal_call scaled = one_group(PENTACL_F32, NUMBERS(0, 1));
    literal_call shifted = scaled;
    scaled.call.tensors[REF_GAMMA] = shifted.call.tensors[REF_BETA] = DENSE(PENTACL_F32, 1);
    scaled.memory[REF_GAMMA] = NUMBERS(2);
    shifted.memory[REF_BETA] = NUMBERS(3);
    assert_output(*state, &scaled, NUMBERS(-1.99996, 1.99996), NORM_TOLERANCE);
    assert_output(*state, &shifted, NUMBERS(2.00002, 3.99998), NORM_TOLERANCE);
}

static void constant_group_gives_exactly_beta(void **state) {
    const double value = 1234.567;
    literal_call norm = one_group(PENTACL_F32, NUMBERS(value, value, value, value, value));
    norm.call.tensors[REF_BETA] = DENSE(PENTACL_F32, 1);
    norm.memory[REF_BETA] = NUMBERS(0.25);
    assert_output(*state, &norm, NUMBERS(0.25, 0.25, 0.25, 0.25, 0.25), 0);
}

static void extreme_diagonals_do_not_overflow(void **state) {
    const numbers ones = NUMBERS(1, 1, 1, 1, 1, 1, 1, 1, 1);
    const numbers zeros = NUMBERS(0, 0, 0, 0, 0, 0, 0, 0, 0);
    literal_call tril = {call_on(PENTACL_OP_TRIL, DENSE(PENTACL_F32, 3, 3)), {ones}};
    for (uint32_t upper = 0; upper < 2; upper++) {
        tril.call.tril.upper = upper;
        tril.call.tril.diagonal = INT64_MAX;
        assert_output(*state, &tril, upper ? zeros : ones, 0);
        tril.call.tril.diagonal = INT64_MIN;
        assert_output(*state, &tril, upper ? ones : zeros, 0);
    }
}

static void swapped_batch_axes_keep_their_matrices(void **state) {
    literal_call tril = {call_on(PENTACL_OP_TRIL, DENSE(PENTACL_F32, 2, 1, 2, 2)), {IOTA}};
    tril.call.tensors[REF_INPUT].strides[1] = 8;
    assert_output(*state, &tril, NUMBERS(0, 0, 2, 3, 4, 0, 6, 7), 0);
}

static void offset_does_not_shift_the_mask(void **state) {
    literal_call tril = {call_on(PENTACL_OP_TRIL, DENSE(PENTACL_F32, 2, 2)), {NUMBERS(4, 5, 6, 7)}};
    tril.call.offsets[REF_INPUT] = 4 * sizeof(float);
    tril.call.tril.upper = 1;
    assert_output(*state, &tril, NUMBERS(4, 5, 0, 7), 0);
}

/* With no plan there is nothing to run, so memory stays as it was. */
static void assert_no_variant_plans(const test_device *device, ref_call call) {
    for (size_t i = 0; (call.options.variant = pentacl_op_variant(call.op, i)) != NULL; i++) {
        pentacl_plan *plan = NULL;
        assert_int_equal(ref_call_plan(device->runtime, &call, NULL, &plan), PENTACL_ERROR_INVALID);
        assert_null(plan);
    }
}

static void in_place_on_a_broadcast_view_is_refused(void **state) {
    ref_call tril = call_on(PENTACL_OP_TRIL, DENSE(PENTACL_F32, 3, 3));
    tril.tensors[REF_INPUT].strides[0] = tril.tensors[REF_INPUT].strides[1] = 0;
    tril.options.aliasing = PENTACL_ALIAS_IN_PLACE;
    assert_no_variant_plans(*state, tril);
}

static literal_call conv_with_ones(pentacl_tensor_desc input, numbers values, int64_t window) {
    static const double one = 1;
    literal_call conv = {call_on(CONV, input), {[REF_INPUT] = values, [REF_WEIGHT] = {1, &one}}};
    conv.call.tensors[REF_WEIGHT] = DENSE(PENTACL_F32, 1, 1, window, window);
    conv.call.conv.norm = PENTACL_NORM_NONE;
    return conv;
}

static void uneven_padding_keeps_both_sides(void **state) {
    literal_call conv =
        conv_with_ones(DENSE(PENTACL_F32, 1, 1, 4, 4),
                       NUMBERS(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16), 5);
    for (int axis = 0; axis < 2; axis++) {
        conv.call.conv.stride[axis] = 2;
        conv.call.conv.padding[axis] = 1;
        conv.call.conv.padding[2 + axis] = 2;
    }
    assert_output(*state, &conv, NUMBERS(136, 108, 126, 99), 1e-6);
}

static void reflect_padding_as_wide_as_the_input_is_refused(void **state) {
    ref_call conv = conv_with_ones(DENSE(PENTACL_F32, 1, 1, 3, 2), IOTA, 3).call;
    conv.conv.pad_mode = PENTACL_PAD_REFLECT;
    for (int side = 0; side < 4; side++)
        conv.conv.padding[side] = 2;
    assert_no_variant_plans(*state, conv);
}

static void relu_keeps_nan(void **state) {
    literal_call conv = conv_with_ones(DENSE(PENTACL_F32, 1, 1, 1, 3), NUMBERS(NAN, -1, 2), 1);
    assert_output(*state, &conv, NUMBERS(NAN, 0, 2), 0);
    conv.call.conv.norm = PENTACL_NORM_INSTANCE;
    assert_output(*state, &conv, NUMBERS(NAN, NAN, NAN), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(partial_tile_reads_nothing_past_the_input),
        cmocka_unit_test(work_goes_to_the_second_device),
        cmocka_unit_test(doubling_honours_the_given_scale),
        cmocka_unit_test(exact_mode_has_the_half_pixel),
        cmocka_unit_test(size_from_a_scale_rounds_down),
        cmocka_unit_test(variance_does_not_cancel),
        cmocka_unit_test(spare_lanes_stay_out_of_the_next_group),
        cmocka_unit_test(f16_statistics_do_not_overflow),
        cmocka_unit_test(long_sum_does_not_drift),
        cmocka_unit_test(absent_gamma_or_beta_is_not_read),
        cmocka_unit_test(constant_group_gives_exactly_beta),
        cmocka_unit_test(extreme_diagonals_do_not_overflow),
        cmocka_unit_test(swapped_batch_axes_keep_their_matrices),
        cmocka_unit_test(offset_does_not_shift_the_mask),
        cmocka_unit_test(in_place_on_a_broadcast_view_is_refused),
        cmocka_unit_test(uneven_padding_keeps_both_sides),
        cmocka_unit_test(reflect_padding_as_wide_as_the_input_is_refused),
        cmocka_unit_test(relu_keeps_nan),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
