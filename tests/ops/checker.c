/* The checker itself: it rounds rightly, keeps to the tolerances, and catches each kind of fault.
 */
#include "ops/harness.h"

#include <math.h>
#include <string.h>

static uint64_t bits_of(pentacl_dtype dtype, double value) {
    uint64_t element = 0;
    ref_element_store(dtype, &element, value);
    return ref_element_bits(dtype, &element);
}

static void assert_rounds_to_nearest_even(pentacl_dtype dtype, uint16_t infinity) {
    for (uint16_t bits = 0; bits + 1 < infinity; bits++) {
        const uint16_t next = (uint16_t)(bits + 1);
        const double value = ref_element_load(dtype, &bits);
        const double tie = (value + ref_element_load(dtype, &next)) / 2;
        assert_int_equal(bits_of(dtype, -value), bits | 0x8000);
        assert_int_equal(bits_of(dtype, nextafter(tie, 0)), bits);
        assert_int_equal(bits_of(dtype, tie), bits % 2 ? next : bits);
        assert_int_equal(bits_of(dtype, nextafter(tie, INFINITY)), next);
    }
}

static void elements_round_and_saturate(void **state) {
    (void)state;
    assert_rounds_to_nearest_even(PENTACL_F16, 0x7C00);
    assert_rounds_to_nearest_even(PENTACL_BF16, 0x7F80);
    assert_int_equal(bits_of(PENTACL_F16, 1), 0x3C00);
    assert_int_equal(bits_of(PENTACL_F16, 0x1p-24), 1);
    assert_int_equal(bits_of(PENTACL_F16, 65519.9), 0x7BFF);
    assert_int_equal(bits_of(PENTACL_F16, 65520), 0x7C00);
    assert_int_equal(bits_of(PENTACL_BF16, -1e39), 0xFF80);
    assert_int_equal(bits_of(PENTACL_BF16, NAN) & 0x7FFF, 0x7FC0);
    assert_int_equal(bits_of(PENTACL_U8, 300), 255);
    assert_int_equal(bits_of(PENTACL_I16, -1e9), 0x8000);
    assert_int_equal(bits_of(PENTACL_I64, 1e19), INT64_MAX);
    assert_int_equal(bits_of(PENTACL_I32, NAN), 0);
}

static bool accepts(literal_call literal, pentacl_tensor_desc desc, numbers got) {
    literal.call.tensors[REF_OUTPUT] = desc;
    literal.memory[REF_OUTPUT] = got;
    ref_inputs inputs;
    create_literal_inputs(&literal, &inputs);
    ref_verdict verdict;
    ASSERT_OK(ref_verify_tensor(&literal.call, &inputs, &inputs.tensors[REF_OUTPUT], &verdict));
    ref_inputs_destroy(&inputs);
    assert_int_equal(verdict.compared, ref_desc_count(&desc));
    return verdict.wrong == 0;
}

/* Every element should be `want`, and the checker's bound is `bound` to within 5%. */
static void assert_bound(literal_call literal, pentacl_tensor_desc output, double want,
                         double bound) {
    assert_true(accepts(literal, output, NUMBERS(want + 0.95 * bound)));
    assert_false(accepts(literal, output, NUMBERS(want + 1.05 * bound)));
    assert_false(accepts(literal, output, NUMBERS(want - 1.05 * bound)));
    assert_false(accepts(literal, output, NUMBERS(NAN)));
    assert_false(accepts(literal, output, NUMBERS(INFINITY)));
}

static void bounds_follow_the_table(void **state) {
    (void)state;
    const double tolerances[][2] = {[PENTACL_F32] = {2e-5, 1e-4},
                                    [PENTACL_F16] = {2e-3, 4e-3},
                                    [PENTACL_BF16] = {1.6e-2, 3e-2}};
    for (pentacl_dtype dtype = PENTACL_F32; dtype <= PENTACL_BF16; dtype++) {
        const literal_call merge = {call_on(PENTACL_OP_CROSS_MERGE, DENSE(dtype, 1, 4, 1, 1, 1)),
                                    {NUMBERS(64, -64)}};
        assert_bound(merge, DENSE(dtype, 1, 1, 1), 0, tolerances[dtype][0] + 2e-6 * 256);

        const pentacl_tensor_desc pixel = DENSE(dtype, 1, 1, 1, 1);
        literal_call conv = {call_on(PENTACL_OP_CONV_INSTANCE_NORM_RELU, DENSE(dtype, 1, 2, 1, 1)),
                             {[REF_INPUT] = NUMBERS(8, -8), [REF_WEIGHT] = NUMBERS(2)}};
        conv.call.tensors[REF_WEIGHT] = conv.call.tensors[REF_INPUT];
        assert_bound(conv, pixel, 0, tolerances[dtype][1]);
        conv.call.conv.norm = PENTACL_NORM_NONE;
        assert_bound(conv, pixel, 0, tolerances[dtype][1] + 2e-6 * 32);
        conv.call.conv.math = PENTACL_MATH_TF32;
        if (dtype == PENTACL_F32)
            assert_bound(conv, pixel, 0, 5e-3 + 1e-3 * 32);
    }
}

static void large_mean_widens_the_bound_up_to_a_hundredfold(void **state) {
    (void)state;
    const double allowances[][2] = {{0, 1}, {30, 30}, {1e4, 100}}; /* by mean */
    for (size_t i = 0; i < COUNT(allowances); i++) {
        const double mean = allowances[i][0];
        literal_call norm = {call_on(PENTACL_OP_GROUP_NORM, DENSE(PENTACL_F32, 1, 1, 2)),
                             {[REF_INPUT] = NUMBERS(mean - 1, mean + 1),
                              [REF_GAMMA] = NUMBERS(0),
                              [REF_BETA] = NUMBERS(3)}};
        norm.call.tensors[REF_GAMMA] = norm.call.tensors[REF_BETA] = DENSE(PENTACL_F32, 1);
        assert_bound(norm, norm.call.tensors[REF_INPUT], 3, 2e-5 * (1 + 3) * allowances[i][1]);
    }
}

static void moved_data_must_keep_its_bits(void **state) {
    (void)state;
    const literal_call tril = {call_on(PENTACL_OP_TRIL, DENSE(PENTACL_F32, 1, 2)), {NUMBERS(-0.0)}};
    assert_true(accepts(tril, tril.call.tensors[REF_INPUT], NUMBERS(-0.0, 0.0)));
    assert_false(accepts(tril, tril.call.tensors[REF_INPUT], NUMBERS(0.0, 0.0)));
    assert_false(accepts(tril, tril.call.tensors[REF_INPUT], NUMBERS(-0.0, -0.0)));
}

/* Flips the bits `mask` of one byte after a run. */
typedef struct sabotage {
    size_t operand; /* its offset in pentacl_args */
    int64_t byte;
    uint8_t mask;
    int spared_runs;
    ref_coverage coverage;
    const char *complaint; /* NULL: the run is right */
} sabotage;

static sabotage current;

static pentacl_status run_and_sabotage(const ref_instance *instance) {
    REF_TRY(ref_instance_run(instance));
    if (current.spared_runs-- > 0)
        return PENTACL_OK;
    pentacl_operand target;
    memcpy(&target, (const char *)&instance->args + current.operand, sizeof target);
    target.offset += (uint64_t)current.byte;
    uint8_t byte = 0;
    REF_TRY_API(pentacl_buffer_read(instance->queue, target.buffer, target.offset, &byte, 1));
    byte ^= current.mask;
    return ref_forward(
        pentacl_buffer_write(instance->queue, target.buffer, target.offset, &byte, 1));
}

static void assert_examination_finds(const test_device *device, sabotage fault) {
    ref_call call = call_on(PENTACL_OP_GROUP_NORM, DENSE(PENTACL_F32, 40, 2, 3000));
    call.tensors[REF_OUTPUT] = call.tensors[REF_INPUT];
    call.tensors[REF_OUTPUT].strides[0] = 6004;
    call.offsets[REF_OUTPUT] = 1024;
    call.options.variant = "general";
    ref_inputs inputs;
    ref_instance instance;
    ref_verdict verdict;
    ASSERT_OK(ref_inputs_create_seeded(&call, 1, &inputs));
    ASSERT_OK(ref_instance_create(device->runtime, device->queue, &call, &inputs, &instance));
    current = fault;
    assert_status(ref_examine(&instance, fault.coverage, run_and_sabotage, &verdict),
                  fault.complaint ? REF_WRONG : PENTACL_OK, __FILE__, __LINE__);
    if (fault.complaint && !strstr(ref_last_error(), fault.complaint))
        fail_msg("\"%s\" does not say \"%s\"", ref_last_error(), fault.complaint);
    ref_instance_destroy(&instance);
    ref_inputs_destroy(&inputs);
}

static void examination_catches_each_kind_of_fault(void **state) {
    const size_t output = offsetof(pentacl_args, output);
    const int64_t end = (INT64_C(39) * 6004 + 6000) * 4;
    const sabotage faults[] = {
        {output, 0, 0, 0, REF_WHOLE, NULL},
        {output, 0, 0, 0, REF_SAMPLE, NULL},
        {output, (6004 + 3005) * 4 + 3, 0x40, 0, REF_WHOLE, "output[1,1,5]"},
        {output, 3, 0x40, 0, REF_SAMPLE, "output[0,0,0]"},
        {output, end - 1, 0x40, 0, REF_SAMPLE, "output[39,1,2999]"},
        {output, -1, 1, 0, REF_WHOLE, "byte -1 from the start of the output"},
        {output, 24000, 1, 0, REF_WHOLE, "byte 24000 from the start of the output"},
        {output, end, 1, 0, REF_WHOLE, "outside the output"},
        {output, end, 1, 0, REF_SAMPLE, "after the output"},
        {output, -1, 1, 0, REF_SAMPLE, "before the output"},
        {output, 400, 1, 1, REF_WHOLE, "second run"},
        {offsetof(pentacl_args, input), 7, 1, 0, REF_WHOLE, "byte 7 from the start of the input"},
        {offsetof(pentacl_args, scratch), -1, 1, 0, REF_WHOLE, "before the scratch"},
    };
    for (size_t i = 0; i < COUNT(faults); i++)
        assert_examination_finds(*state, faults[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elements_round_and_saturate),
        cmocka_unit_test(bounds_follow_the_table),
        cmocka_unit_test(large_mean_widens_the_bound_up_to_a_hundredfold),
        cmocka_unit_test(moved_data_must_keep_its_bits),
        cmocka_unit_test(examination_catches_each_kind_of_fault),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
