/* Convolutions in f32 with square windows and packed weights, for the suites of single variants. */
#ifndef TESTS_OPS_CONV_LAYERS_H
#define TESTS_OPS_CONV_LAYERS_H

#include "ops/harness.h"

#define NCHW PENTACL_LAYOUT_CONTIGUOUS
#define NHWC PENTACL_LAYOUT_CHANNELS_LAST

typedef struct layer {
    pentacl_layout layout;
    int64_t input[4];
    int64_t out_channels, window, stride, dilation, groups;
} layer;

static inline ref_call call_of(layer of, const char *variant) {
    pentacl_tensor_desc input;
    ASSERT_OK(ref_forward(pentacl_tensor_desc_init(&input, PENTACL_F32, 4, of.input, of.layout)));
    ref_call call = call_on(PENTACL_OP_CONV_INSTANCE_NORM_RELU, input);
    call.tensors[REF_WEIGHT] =
        DENSE(PENTACL_F32, of.out_channels, of.input[1] / of.groups, of.window, of.window);
    for (size_t side = 0; side < COUNT(call.conv.padding); side++) {
        call.conv.padding[side] = of.window / 2 * of.dilation;
        call.conv.stride[side % 2] = of.stride;
        call.conv.dilation[side % 2] = of.dilation;
    }
    call.conv.groups = of.groups;
    call.options.variant = variant;
    call.pack_weights = true;
    return call;
}

static inline void assert_right(test_device device, ref_call call, ref_coverage coverage,
                                ref_run_fn run) {
    ref_inputs inputs;
    ref_instance instance;
    ref_verdict verdict = {0};
    ASSERT_OK(ref_inputs_create_seeded(&call, 1, &inputs));
    ASSERT_OK(ref_instance_create(device.runtime, device.queue, &call, &inputs, &instance));
    ASSERT_OK(ref_examine(&instance, coverage, run, &verdict));
    assert_true(verdict.compared > 0);
    ref_instance_destroy(&instance);
    ref_inputs_destroy(&inputs);
}

#endif
