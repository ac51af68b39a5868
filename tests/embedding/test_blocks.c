/* Blocks of two real networks, as an engine would call them: planned anew for each shape, enqueued
 * without a wait, and only then checked step by step. */
#include "embedding/engine.h"
#include "runtime/support/sandbox.h"

#define CHANNELS 32
#define GROUPS 8

/* Batch, height, width. */
static const int64_t image_sizes[][3] = {{1, 16, 16}, {2, 7, 7}, {1, 9, 23}, {3, 1, 5}};
#define IMAGE_COUNT (sizeof image_sizes / sizeof *image_sizes)

static tensor make_image(engine *host, pentacl_dtype dtype, pentacl_layout layout, size_t index) {
    const int64_t *size = image_sizes[index];
    return engine_input(host, dtype, 4, (int64_t[]){size[0], CHANNELS, size[1], size[2]}, layout);
}

static tensor make_vector(engine *host) {
    return engine_input(host, PENTACL_F32, 1, (int64_t[]){CHANNELS}, PENTACL_LAYOUT_CONTIGUOUS);
}

/* A 3x3 convolution that keeps its input's shape, with no norm. */
typedef struct conv_layer {
    tensor weight;
    tensor bias;
    pentacl_conv_params params;
} conv_layer;

/* Packs the weights once, for an input like `typical`. */
static conv_layer load_conv(engine *host, const tensor *typical, int64_t groups,
                            pentacl_activation activation) {
    conv_layer layer = {.bias = make_vector(host), .params = PENTACL_CONV_DEFAULTS};
    layer.weight =
        engine_input(host, typical->desc.dtype, 4, (int64_t[]){CHANNELS, CHANNELS / groups, 3, 3},
                     PENTACL_LAYOUT_CONTIGUOUS);
    layer.params.groups = groups;
    layer.params.activation = activation;
    layer.params.norm = PENTACL_NORM_NONE;
    for (size_t side = 0; side < 4; side++) {
        layer.params.padding[side] = 1;
    }
    pentacl_conv_params params = layer.params;
    params.weight = &layer.weight.desc;
    pentacl_plan *plan = NULL;
    expect_ok(pentacl_plan_conv_instance_norm_relu(host->runtime, &typical->desc, NULL, &params,
                                                   NULL, &plan));
    pentacl_args args = PENTACL_ARGS_DEFAULTS;
    args.weight = layer.weight.place;
    expect_ok(pentacl_weights_pack(host->queue, plan, &args, &layer.params.packed_weights));
    pentacl_plan_destroy(plan);
    return layer;
}

static pentacl_args args_for(const tensor *input) {
    pentacl_args args = PENTACL_ARGS_DEFAULTS;
    args.input = input->place;
    return args;
}

static tensor conv(engine *host, const conv_layer *layer, const tensor *x, const tensor *residual) {
    pentacl_conv_params params = layer->params;
    pentacl_args args = args_for(x);
    params.bias = &layer->bias.desc;
    args.bias = layer->bias.place;
    if (residual != NULL) {
        params.residual = &residual->desc;
        args.residual = residual->place;
    }
    pentacl_plan *plan = NULL;
    expect_ok(
        pentacl_plan_conv_instance_norm_relu(host->runtime, &x->desc, NULL, &params, NULL, &plan));
    return engine_run(host, plan, args);
}

static void expect_conv(const engine *host, const conv_layer *layer, tensor x, tensor residual,
                        tensor y) {
    ref_call call = ref_call_defaults(PENTACL_OP_CONV_INSTANCE_NORM_RELU);
    call.conv = layer->params;
    engine_expect(host, call,
                  (tensor[REF_SLOTS]){x, y, layer->weight, layer->bias, [REF_RESIDUAL] = residual});
}

/* Group norm with SiLU, a convolution with the block's input added, and an upsample. */
static void diffusion_block(engine *host, const conv_layer *layer, tensor gamma, tensor beta,
                            tensor x) {
    pentacl_plan *plan = NULL;
    ref_call norm = ref_call_defaults(PENTACL_OP_GROUP_NORM);
    norm.group_norm.groups = GROUPS;
    norm.group_norm.activation = PENTACL_ACTIVATION_SILU;
    norm.group_norm.gamma = &gamma.desc;
    norm.group_norm.beta = &beta.desc;
    pentacl_args args = args_for(&x);
    args.gamma = gamma.place;
    args.beta = beta.place;
    expect_ok(pentacl_plan_group_norm(host->runtime, &x.desc, NULL, &norm.group_norm, NULL, &plan));
    const tensor normed = engine_run(host, plan, args);

    const tensor mixed = conv(host, layer, &normed, &x);

    ref_call grow = ref_call_defaults(PENTACL_OP_UPSAMPLE_NEAREST2D);
    grow.upsample.scale[0] = grow.upsample.scale[1] = 2;
    expect_ok(pentacl_plan_upsample_nearest2d(host->runtime, &mixed.desc, NULL, &grow.upsample,
                                              NULL, &plan));
    const tensor grown = engine_run(host, plan, args_for(&mixed));

    engine_expect(host, norm, (tensor[REF_SLOTS]){x, normed, [REF_GAMMA] = gamma, beta});
    expect_conv(host, layer, normed, x, mixed);
    engine_expect(host, grow, (tensor[REF_SLOTS]){mixed, grown});
}

static void stable_diffusion_in_f16_channels_last(void **state) {
    engine host = engine_open(&((const sandbox *)*state)->library_options);
    const tensor typical = make_image(&host, PENTACL_F16, PENTACL_LAYOUT_CHANNELS_LAST, 0);
    const conv_layer layer = load_conv(&host, &typical, 1, PENTACL_ACTIVATION_NONE);
    const tensor gamma = make_vector(&host);
    const tensor beta = make_vector(&host);
    for (size_t i = 0; i < IMAGE_COUNT; i++) {
        diffusion_block(&host, &layer, gamma, beta,
                        make_image(&host, PENTACL_F16, PENTACL_LAYOUT_CHANNELS_LAST, i));
    }
    pentacl_weights_destroy(layer.params.packed_weights);
    engine_close(&host);
}

/* A scan writes B,4,C,L, and a merge reads the same memory as B,4,C,H,W. */
static tensor with_plane_sizes(tensor sequence, int64_t height, int64_t width) {
    pentacl_tensor_desc *desc = &sequence.desc;
    desc->rank = 5;
    desc->shape[3] = height;
    desc->shape[4] = width;
    desc->strides[4] = desc->strides[3];
    desc->strides[3] *= width;
    return sequence;
}

/* A depthwise convolution with SiLU, a scan and a merge. The selective scan that a real network
 * has between those two is the engine's own. */
static void vmamba_block(engine *host, const conv_layer *layer, tensor x) {
    const tensor mixed = conv(host, layer, &x, NULL);

    pentacl_plan *plan = NULL;
    expect_ok(pentacl_plan_cross_scan(host->runtime, &mixed.desc, NULL, NULL, &plan));
    const tensor scanned = engine_run(host, plan, args_for(&mixed));

    const tensor planes = with_plane_sizes(scanned, x.desc.shape[2], x.desc.shape[3]);
    expect_ok(pentacl_plan_cross_merge(host->runtime, &planes.desc, NULL, NULL, &plan));
    const tensor merged = engine_run(host, plan, args_for(&planes));

    expect_conv(host, layer, x, (tensor){0}, mixed);
    engine_expect(host, ref_call_defaults(PENTACL_OP_CROSS_SCAN),
                  (tensor[REF_SLOTS]){mixed, scanned});
    engine_expect(host, ref_call_defaults(PENTACL_OP_CROSS_MERGE),
                  (tensor[REF_SLOTS]){planes, merged});
}

static void vmamba_in_f32(void **state) {
    engine host = engine_open(&((const sandbox *)*state)->library_options);
    const tensor typical = make_image(&host, PENTACL_F32, PENTACL_LAYOUT_CONTIGUOUS, 0);
    const conv_layer layer = load_conv(&host, &typical, CHANNELS, PENTACL_ACTIVATION_SILU);
    for (size_t i = 0; i < IMAGE_COUNT; i++) {
        vmamba_block(&host, &layer, make_image(&host, PENTACL_F32, PENTACL_LAYOUT_CONTIGUOUS, i));
    }
    pentacl_weights_destroy(layer.params.packed_weights);
    engine_close(&host);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        sandbox_test(stable_diffusion_in_f16_channels_last),
        sandbox_test(vmamba_in_f32),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
