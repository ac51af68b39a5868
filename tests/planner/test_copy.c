/* Each variant of the copy against the reference. */
#include "fixture.h"

#include "core/arith.h"
#include "reference/verify.h"

#define PLANES PENTACL_LAYOUT_CONTIGUOUS
#define PIXELS PENTACL_LAYOUT_CHANNELS_LAST

typedef struct side {
    pentacl_dtype dtype;
    pentacl_layout layout;
} side;

static ref_call copy_call(const char *variant, side from, side to, const int64_t shape[3]) {
    ref_call call = ref_call_defaults(PENTACL_OP_COPY);
    call.options.variant = variant;
    assert_ok(
        pentacl_tensor_desc_init(&call.tensors[REF_INPUT], from.dtype, 3, shape, from.layout));
    assert_ok(pentacl_tensor_desc_init(&call.tensors[REF_OUTPUT], to.dtype, 3, shape, to.layout));
    return call;
}

static void verify(fixture *self, const ref_call *call) {
    ref_inputs inputs;
    ref_instance instance;
    ref_verdict verdict;
    assert_ok(ref_inputs_create_seeded(call, 7, &inputs));
    assert_ok(ref_instance_create(self->runtime, self->queue, call, &inputs, &instance));
    assert_ok(ref_instance_reset(&instance, REF_POISON));
    assert_ok(ref_instance_run(&instance));
    assert_ok(ref_verify(&instance, REF_WHOLE, &verdict));
    if (verdict.wrong != 0) {
        char text[512];
        ref_call_format(call, text, sizeof text);
        fail_msg("%s: %s", text, verdict.first_wrong);
    }
    assert_int_equal(verdict.compared, ref_desc_count(&call->tensors[REF_OUTPUT]));
    ref_instance_destroy(&instance);
    ref_inputs_destroy(&inputs);
}

static void verify_copy(fixture *self, const char *variant, side from, side to,
                        const int64_t shape[3]) {
    const ref_call call = copy_call(variant, from, to, shape);
    verify(self, &call);
}

static void general_takes_all_types_and_strides(void **state) {
    const int64_t shape[] = {3, 5, 37};
    for (pentacl_dtype from = PENTACL_F32; from <= PENTACL_BOOL; from++) {
        for (pentacl_dtype to = PENTACL_F32; to <= PENTACL_BOOL; to++) {
            if (from != to && (from > PENTACL_BF16 || to > PENTACL_BF16)) {
                continue;
            }
            ref_call call = copy_call("general", (side){from, PLANES}, (side){to, PIXELS}, shape);
            verify(*state, &call);
            call.options.flags = PENTACL_PLAN_WIDE_INDICES;
            call.tensors[REF_INPUT].strides[1] = 0;
            call.tensors[REF_OUTPUT].strides[0] += 3;
            call.tensors[REF_OUTPUT].alignment = 0;
            call.offsets[REF_OUTPUT] = pentacl_dtype_size(to);
            verify(*state, &call);
        }
    }
}

static void dense_copies_take_any_length(void **state) {
    static const int64_t lengths[] = {1, 7, 16, 17, 79, 4096, 16387, 70001};
    const side bytes = {PENTACL_U8, PLANES};
    for (size_t i = 0; i < PCL_COUNT(lengths); i++) {
        const int64_t shape[] = {1, 1, lengths[i]};
        verify_copy(*state, "dense:units=4", bytes, bytes, shape);
        verify_copy(*state, "runs:streaming=1:units=1024", bytes, bytes, shape);
        verify_copy(*state, "dense", (side){PENTACL_F32, PLANES}, (side){PENTACL_F16, PLANES},
                    shape);
        verify_copy(*state, "runs", (side){PENTACL_BF16, PLANES}, (side){PENTACL_F32, PLANES},
                    shape);
    }
}

static void blocks_turn_wide_and_narrow_images(void **state) {
    static const int64_t pixels[] = {8, 72, 2056};
    for (size_t i = 0; i < PCL_COUNT(pixels); i++) {
        const int64_t wide[] = {2, 24, pixels[i]};
        const int64_t narrow[] = {2, 3, pixels[i]};
        verify_copy(*state, "blocks", (side){PENTACL_F32, PLANES}, (side){PENTACL_F32, PIXELS},
                    wide);
        verify_copy(*state, "blocks", (side){PENTACL_F32, PIXELS}, (side){PENTACL_F32, PLANES},
                    wide);
        verify_copy(*state, "blocks", (side){PENTACL_F32, PLANES}, (side){PENTACL_F16, PIXELS},
                    narrow);
        verify_copy(*state, "blocks", (side){PENTACL_U8, PIXELS}, (side){PENTACL_U8, PLANES},
                    narrow);
    }
}

static void tiles_turn_ragged_images(void **state) {
    static const int64_t shapes[][3] = {{1, 2, 2}, {3, 33, 31}, {2, 67, 101}};
    for (size_t i = 0; i < PCL_COUNT(shapes); i++) {
        verify_copy(*state, "tile", (side){PENTACL_F32, PLANES}, (side){PENTACL_F32, PIXELS},
                    shapes[i]);
        verify_copy(*state, "tile", (side){PENTACL_F16, PIXELS}, (side){PENTACL_BF16, PLANES},
                    shapes[i]);
    }
}

static void bad_copies_are_refused(void **state) {
    const fixture *self = *state;
    const pentacl_tensor_desc input = image_desc(PENTACL_F32, 3, 8, PLANES);
    pentacl_tensor_desc output = image_desc(PENTACL_I32, 3, 8, PLANES);
    pentacl_plan *plan = NULL;
    assert_refused(pentacl_plan_copy(self->runtime, &input, &output, NULL, &plan),
                   PENTACL_ERROR_INVALID, "converts only among");
    output = image_desc(PENTACL_F32, 3, 9, PLANES);
    assert_refused(pentacl_plan_copy(self->runtime, &input, &output, NULL, &plan),
                   PENTACL_ERROR_INVALID, "1x3x9");
    output = input;
    output.strides[1] = 0;
    assert_refused(pentacl_plan_copy(self->runtime, &input, &output, NULL, &plan),
                   PENTACL_ERROR_INVALID, "overlaps itself");
    assert_refused(pentacl_plan_copy(self->runtime, &input, NULL, NULL, &plan),
                   PENTACL_ERROR_INVALID, "output");
    output = image_desc(PENTACL_F32, 1 << 20, 1 << 30, PLANES);
    assert_refused(pentacl_plan_copy(self->runtime, &output, &output, NULL, &plan),
                   PENTACL_ERROR_UNSUPPORTED, "4503599627370496 bytes; the device's largest");
    assert_null(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(general_takes_all_types_and_strides),
        cmocka_unit_test(dense_copies_take_any_length),
        cmocka_unit_test(blocks_turn_wide_and_narrow_images),
        cmocka_unit_test(tiles_turn_ragged_images),
        cmocka_unit_test(bad_copies_are_refused),
    };
    return cmocka_run_group_tests(tests, fixture_set_up, fixture_tear_down);
}
