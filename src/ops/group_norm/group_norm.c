/* Group norm: its rules, shape classes, samples and row. */
#include "ops/group_norm/shared.h"

#include "ops/activation.h"
#include "ops/line.h"
#include "ops/movers.h"
#include "ops/operator.h"

#include <inttypes.h>

/* Fewer groups than this leave much of a large GPU idle, if each has one work-group. */
#define MANY_GROUPS 128
#define MANY_SAMPLES 4
/* Groups that leave most of a work-group idle, and too few of them to give each core one. */
#define SHORT_BYTES 256
#define LONE_GROUPS 8
/* A work-group holds two bands of up to this size, and one of up to twice that. */
#define PAIRED_BAND_BYTES INT64_C(32768)

static pentacl_status check_input(const pentacl_tensor_desc *input, int64_t groups) {
    if (input->rank < 2) {
        return PCL_INVALID("input has rank %" PRId32 "; group_norm needs 2 axes or more (N,C,...)",
                           input->rank);
    }
    if (input->shape[1] % groups != 0) {
        return PCL_INVALID("groups is %" PRId64 "; the input's %" PRId64
                           " channels must be divisible by it",
                           groups, input->shape[1]);
    }
    return PENTACL_OK;
}

static pentacl_status infer(pcl_problem *problem) {
    const pentacl_tensor_desc *input = &problem->tensors[PCL_INPUT];
    PCL_TRY(check_input(input, problem->params.group_norm.groups));
    PCL_TRY(pcl_check_channel_vector(problem, PCL_GAMMA, input->shape[1]));
    PCL_TRY(pcl_check_channel_vector(problem, PCL_BETA, input->shape[1]));
    PCL_TRY(pcl_check_slope(problem, input->shape[1],
                            problem->params.group_norm.activation == PENTACL_ACTIVATION_PRELU));
    return pcl_problem_set_output(problem, PCL_OUTPUT, input->dtype, input->rank, input->shape,
                                  pcl_tensor_output_layout(input));
}

/* A size class holds what is above the one before it, up to the size that it is named for. */
static const struct {
    int64_t kib;
    const char *name;
} size_classes[] = {
    {4, "4k"},     {16, "16k"},   {20, "20k"},   {32, "32k"},   {64, "64k"},  {96, "96k"},
    {128, "128k"}, {192, "192k"}, {256, "256k"}, {512, "512k"}, {2048, "2m"}, {INT64_MAX, "huge"},
};

static const char *size_class_of(int64_t bytes) {
    size_t i = 0;
    while (size_classes[i].kib < pcl_ceil_div(bytes, 1024)) {
        i++;
    }
    return size_classes[i].name;
}

/* Layout; the size of a group, or of the narrowest band where channels come last; and how
 * much there is to share out. */
static void classify(const pcl_problem *problem, char shape_class[PCL_SHAPE_CLASS_SIZE]) {
    const pcl_norm_shape shape = pcl_norm_shape_of(problem);
    const char *layout = "strided/";
    int64_t bytes = shape.group_elements * shape.value_bytes;
    bool many = shape.all_groups >= MANY_GROUPS;
    bool is_view = false;
    bool is_sector = false;
    norm_view view;
    if (shape.plane > 1 && pcl_norm_view_of(problem, PENTACL_LAYOUT_CONTIGUOUS, &view)) {
        layout = "nchw/";
        is_view = !pcl_norm_has_layout(problem, PENTACL_LAYOUT_CONTIGUOUS);
    } else if (pcl_norm_view_of(problem, PENTACL_LAYOUT_CHANNELS_LAST, &view)) {
        layout = "nhwc/";
        is_view = !pcl_norm_has_layout(problem, PENTACL_LAYOUT_CHANNELS_LAST);
        const int64_t band = pcl_norm_least_band(&shape);
        bytes = band * shape.plane * shape.value_bytes;
        many = shape.samples >= MANY_SAMPLES;
        is_sector = many && shape.bytes > PCL_BULK_BYTES && band < shape.channels &&
                    band * shape.value_bytes <= PCL_SECTOR_BYTES && bytes > PAIRED_BAND_BYTES &&
                    bytes <= 2 * PAIRED_BAND_BYTES;
    }
    const char *amount = many ? "/many" : "/few";
    pcl_line line = pcl_line_in(shape_class, PCL_SHAPE_CLASS_SIZE);
    pcl_line_add(&line, layout);
    pcl_line_add(&line, size_class_of(bytes));
    pcl_line_add(&line, shape.bytes <= PCL_BULK_BYTES ? "/small" : amount);
    pcl_refine_class(shape_class, "short", bytes < SHORT_BYTES);
    pcl_refine_class(shape_class, "lone", shape.all_groups < LONE_GROUPS);
    pcl_refine_class(shape_class, "row", pcl_norm_is_layer_norm(&shape));
    pcl_refine_class(shape_class, "sector", is_sector);
    pcl_refine_class(shape_class, "view", is_view);
}

static pentacl_status visit_sample(const pcl_sampler *sampler, const int64_t shape[3],
                                   pentacl_layout layout, const char *variant, uint32_t flags) {
    pentacl_tensor_desc input;
    PCL_TRY(pentacl_tensor_desc_init(&input, sampler->dtype, 3, shape, layout));
    pentacl_group_norm_params params = PENTACL_GROUP_NORM_DEFAULTS;
    params.groups = shape[1];
    const pentacl_tensor_desc output = input;
    const pcl_sample call = {{&input}, &output, &params, .variant = variant, .flags = flags};
    PCL_TRY(sampler->visit(sampler, &call));
    input.strides[0] *= 2; /* a view */
    return shape[0] > 1 ? sampler->visit(sampler, &call) : PENTACL_OK;
}

/* Its group is so large that the variant which takes it can take any other crop too. */
static pentacl_status visit_crop(const pcl_sampler *sampler, pentacl_layout layout) {
    pentacl_tensor_desc input;
    pentacl_tensor_desc output;
    PCL_TRY(
        pentacl_tensor_desc_init(&input, sampler->dtype, 4, (int64_t[]){1, 8, 256, 256}, layout));
    input.shape[3]--;
    PCL_TRY(pentacl_tensor_desc_init(&output, sampler->dtype, 4, input.shape, layout));
    pentacl_group_norm_params params = PENTACL_GROUP_NORM_DEFAULTS;
    params.groups = 1;
    return sampler->visit(sampler, &(pcl_sample){{&input}, &output, .params = &params});
}

/* A sample of every size class, in small, few and many groups. */
static pentacl_status visit_layout(const pcl_sampler *sampler, pentacl_layout layout) {
    static const int64_t samples_and_channels[][2] = {{1, 8}, {1, 3}, {1, 120}, {32, 128}};
    const int64_t step_bytes =
        layout == PENTACL_LAYOUT_CONTIGUOUS ? (int64_t)pentacl_dtype_size(sampler->dtype) : 32;
    for (size_t i = 0; i < PCL_COUNT(size_classes); i++) {
        const int64_t plane = pcl_min(size_classes[i].kib, 4096) * 1024 / step_bytes;
        for (size_t j = 0; j < PCL_COUNT(samples_and_channels); j++) {
            const int64_t shape[] = {samples_and_channels[j][0], samples_and_channels[j][1], plane};
            PCL_TRY(visit_sample(sampler, shape, layout, NULL, 0));
        }
    }
    return visit_crop(sampler, layout);
}

static pentacl_status visit_layer_norm(const pcl_sampler *sampler) {
    pentacl_tensor_desc input;
    PCL_TRY(pentacl_tensor_desc_init(&input, sampler->dtype, 2, (int64_t[]){3136, 192},
                                     PENTACL_LAYOUT_CONTIGUOUS));
    pentacl_group_norm_params params = PENTACL_GROUP_NORM_DEFAULTS;
    params.groups = 1;
    return sampler->visit(sampler, &(pcl_sample){{&input}, .params = &params});
}

static pentacl_status visit_samples(const pcl_sampler *sampler) {
    const int64_t shape[] = {1, 1, 1};
    PCL_TRY(visit_sample(sampler, shape, PENTACL_LAYOUT_CONTIGUOUS, "general", 0));
    PCL_TRY(visit_sample(sampler, shape, PENTACL_LAYOUT_CONTIGUOUS, "general",
                         PENTACL_PLAN_WIDE_INDICES));
    PCL_TRY(visit_layer_norm(sampler));
    /* Small odd planes, and pixels of each narrow packet. */
    static const int64_t ragged[][3] = {{1, 3, 49}, {1, 6, 49}, {1, 12, 49}};
    PCL_TRY(visit_sample(sampler, ragged[0], PENTACL_LAYOUT_CONTIGUOUS, NULL, 0));
    for (size_t i = 0; i < PCL_COUNT(ragged); i++) {
        PCL_TRY(visit_sample(sampler, ragged[i], PENTACL_LAYOUT_CHANNELS_LAST, NULL, 0));
    }
    PCL_TRY(visit_layout(sampler, PENTACL_LAYOUT_CONTIGUOUS));
    return visit_layout(sampler, PENTACL_LAYOUT_CHANNELS_LAST);
}

static const pcl_variant *const variants[] = {
    &pcl_norm_general,
    &pcl_norm_planes,
    &pcl_norm_planes_split,
    &pcl_norm_planes_linked,
    &pcl_norm_pixels,
    &pcl_norm_pixels_split,
    &pcl_norm_pixels_linked,
    &pcl_norm_cpu_planes,
    &pcl_norm_cpu_pixels,
    &pcl_norm_rows,
    &pcl_norm_planes_staged,
    &pcl_norm_pixels_folded,
    NULL,
};

static const pcl_family family = {variants, classify, NULL};

static const pentacl_group_norm_params defaults = PENTACL_GROUP_NORM_DEFAULTS;

static const pcl_operand_row inputs[] = {
    PCL_OPERAND("input", PCL_INPUT, 0, "N,C,..."),
    PCL_OPERAND_IN(pentacl_group_norm_params, gamma, PCL_GAMMA, PCL_OPTIONAL_VECTOR,
                   "each channel's scale"),
    PCL_OPERAND_IN(pentacl_group_norm_params, beta, PCL_BETA, PCL_OPTIONAL_VECTOR,
                   "each channel's shift"),
    PCL_OPERAND_IN(pentacl_group_norm_params, slope, PCL_SLOPE, PCL_OPTIONAL_VECTOR,
                   "prelu's slope for each channel, or one for all"),
    {.slot = PCL_SLOT_NONE},
};

static const pentacl_param_info parameters[] = {
    PCL_INT64_PARAM(pentacl_group_norm_params, groups, "groups", 1, INFINITY, "groups of channels"),
    PCL_DOUBLE_PARAM(pentacl_group_norm_params, eps, "eps", 0, FLT_MAX, "added to the variance"),
    PCL_ACTIVATION_PARAM(pentacl_group_norm_params, activation, "act", "the activation"),
    {.name = NULL},
};

const pcl_operator pcl_group_norm = {
    .info = {PCL_OP_INFO(PENTACL_OP_GROUP_NORM, "group_norm"),
             .summary = "N,C,...: normalises groups of channels, scales, shifts and activates",
             .base = PENTACL_OP_GROUP_NORM, .numerics = PENTACL_NUMERICS_ELEMENTWISE,
             .dtypes = PCL_FLOAT_DTYPES, .aliasing = 1U << PENTACL_ALIAS_IN_PLACE,
             .params_size = sizeof defaults, .default_params = &defaults},
    .inputs = inputs,
    .outputs = pcl_one_output,
    .params = parameters,
    .infer = infer,
    .samples = visit_samples,
    .family = &family,
};
