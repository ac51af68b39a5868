/* The scan operators: their rules, shape classes, samples and rows. */
#include "ops/scan/shared.h"

#include "ops/operator.h"
#include "scan/args.h"

#include <inttypes.h>

_Static_assert(OPERATOR_SCAN == PENTACL_OP_CROSS_SCAN && OPERATOR_MERGE == PENTACL_OP_CROSS_MERGE &&
                   OPERATOR_SCAN_1B1 == PENTACL_OP_CROSS_SCAN_1B1 &&
                   OPERATOR_MERGE_1B1 == PENTACL_OP_CROSS_MERGE_1B1,
               "the kernels take a pentacl_op as OPERATOR");

static pentacl_status check_input(const pcl_operator *row, const pentacl_tensor_desc *input) {
    const pentacl_op op = row->info.op;
    char shape[PCL_SHAPE_TEXT_SIZE];
    if (op == PENTACL_OP_CROSS_SCAN && input->rank != 4) {
        return PCL_INVALID("input has rank %" PRId32
                           " (shape %s); cross_scan takes 4 axes, B,C,H,W",
                           input->rank, pcl_tensor_shape_text(input, shape));
    }
    if (op != PENTACL_OP_CROSS_SCAN && input->rank != 5) {
        return PCL_INVALID("input has rank %" PRId32 " (shape %s); %s takes 5 axes, B,4,C,H,W",
                           input->rank, pcl_tensor_shape_text(input, shape), row->info.name);
    }
    if (op != PENTACL_OP_CROSS_SCAN && input->shape[1] != DIRECTIONS) {
        return PCL_INVALID("input has shape %s; %s takes B,4,C,H,W, with 4 directions on axis 1",
                           pcl_tensor_shape_text(input, shape), row->info.name);
    }
    return PENTACL_OK;
}

/* What channels-last means for a tensor with or without an axis of directions. */
static pentacl_layout channels_last(bool has_directions) {
    return has_directions ? PENTACL_LAYOUT_DIRECTIONS_LAST : PENTACL_LAYOUT_CHANNELS_LAST;
}

static pentacl_status infer(pcl_problem *problem) {
    const pentacl_op op = problem->op;
    const pentacl_tensor_desc *input = &problem->tensors[PCL_INPUT];
    PCL_TRY(check_input(problem->row, input));

    const pcl_scan_shape shape = pcl_scan_shape_of(problem);
    const bool sums = op == PENTACL_OP_CROSS_MERGE;
    const int64_t merged[] = {shape.batch, shape.channels, shape.length};
    const int64_t sequences[] = {shape.batch, DIRECTIONS, shape.channels, shape.length};
    const bool is_channels_last =
        !pcl_tensor_has_layout(input, PENTACL_LAYOUT_CONTIGUOUS) &&
        pcl_tensor_has_layout(input, channels_last(op != PENTACL_OP_CROSS_SCAN));
    return pcl_problem_set_output(
        problem, PCL_OUTPUT, input->dtype, sums ? 3 : 4, sums ? merged : sequences,
        is_channels_last ? channels_last(!sums) : PENTACL_LAYOUT_CONTIGUOUS);
}

#define THIN_SIDE 4

static void classify(const pcl_problem *problem, char shape_class[PCL_SHAPE_CLASS_SIZE]) {
    const char *words[4] = {"strided"};
    const int64_t channel_bytes = pcl_scan_channel_bytes(problem);
    scan_view view;
    const bool is_contiguous = pcl_scan_is_contiguous(problem);
    const bool is_view = !is_contiguous && channel_bytes == 0 && pcl_scan_view_of(problem, &view);
    const pcl_scan_shape shape = pcl_scan_shape_of(problem);
    const bool has_sectors = shape.channels * pcl_element_bytes(problem) % PCL_SECTOR_BYTES == 0;
    if (is_contiguous || is_view) {
        words[0] = "nchw";
        pcl_scan_name_blocks(problem, &words[1], &words[2]);
    } else if (channel_bytes != 0) {
        words[0] = "nhwc";
        words[1] = channel_bytes == VEC16_BYTES && has_sectors ? "even" : "odd";
    }
    pcl_name_class(problem, words, shape_class);
    /* Tiles and vectors run along the image's sides, or along its channels if they are last. */
    const int64_t side =
        is_contiguous || is_view ? pcl_min(shape.height, shape.width) : shape.channels;
    pcl_refine_class(shape_class, "thin", side < THIN_SIDE);
    pcl_refine_class(shape_class, "view", is_view);
    pcl_refine_class(shape_class, "slice", has_sectors && pcl_scan_has_loose_input(problem));
}

typedef struct sample_shape {
    int64_t height;
    int64_t row_bytes; /* 0 for rows of `height` elements */
    const char *variant;
    uint32_t flags;
    bool is_channels_last;
} sample_shape;

static pentacl_status visit_sample(const pcl_sampler *sampler, const sample_shape *sample) {
    const pentacl_op op = sampler->row->info.op;
    const pentacl_dtype dtype = sampler->dtype;
    const bool has_directions = op != PENTACL_OP_CROSS_SCAN;
    const int64_t bytes = (int64_t)pentacl_dtype_size(dtype);
    /* A merge's image holds f32, whatever the type. */
    const int64_t cell_bytes = op == PENTACL_OP_CROSS_MERGE ? (int64_t)sizeof(float) : bytes;
    const int64_t height = sample->height;
    const int64_t width = sample->row_bytes ? sample->row_bytes / cell_bytes : height;
    const int64_t channels = pcl_round_up(
        pcl_ceil_div(PCL_BULK_BYTES / DIRECTIONS, height * width * bytes), PCL_SECTOR_BYTES);
    const int64_t planes[] = {1, channels, height, width};
    const int64_t sequences[] = {1, DIRECTIONS, channels, height, width};
    pentacl_tensor_desc input;
    PCL_TRY(pentacl_tensor_desc_init(
        &input, dtype, has_directions ? 5 : 4, has_directions ? sequences : planes,
        sample->is_channels_last ? channels_last(has_directions) : PENTACL_LAYOUT_CONTIGUOUS));
    const pcl_sample call = {{&input}, .variant = sample->variant, .flags = sample->flags};
    PCL_TRY(sampler->visit(sampler, &call));
    if (sample->variant || sample->is_channels_last) {
        return PENTACL_OK;
    }
    /* A view, by gaps between planes and then between rows. */
    for (int32_t axis = input.rank - 3; axis < input.rank - 1; axis++) {
        for (int32_t outer = 0; outer <= axis; outer++) {
            input.strides[outer] *= 2;
        }
        PCL_TRY(sampler->visit(sampler, &call));
    }
    return PENTACL_OK;
}

static pentacl_status visit_samples(const pcl_sampler *sampler) {
    static const sample_shape samples[] = {
        {.height = 2, .variant = "general"},
        {.height = 2, .variant = "general", .flags = PENTACL_PLAN_WIDE_INDICES},
        {.height = 14},
        {.height = 7},
        {.height = 56, .row_bytes = 224},
        {.height = 57, .row_bytes = 244},
        {.height = 136},
        {.height = 137},
        {.height = 183}, /* too large to be staged */
        {.height = 56, .is_channels_last = true},
    };
    for (size_t i = 0; i < PCL_COUNT(samples); i++) {
        PCL_TRY(visit_sample(sampler, &samples[i]));
    }
    return PENTACL_OK;
}

static const pcl_variant *const variants[] = {
    &pcl_scan_planes, &pcl_scan_staged,       &pcl_scan_tiles,   &pcl_scan_channels,
    &pcl_scan_cpu,    &pcl_scan_cpu_channels, &pcl_scan_general, NULL};

static const pcl_family family = {variants, classify, NULL};

const pcl_operator pcl_cross_scan = {
    .info = {PCL_OP_INFO(PENTACL_OP_CROSS_SCAN, "cross_scan"),
             .summary = "B,C,H,W to B,4,C,H*W: each plane by rows, by columns, and both reversed",
             .base = PENTACL_OP_CROSS_SCAN, .numerics = PENTACL_NUMERICS_EXACT,
             .dtypes = PCL_ALL_DTYPES},
    .inputs = pcl_one_input,
    .outputs = pcl_one_output,
    .infer = infer,
    .samples = visit_samples,
    .family = &family,
};

const pcl_operator pcl_cross_merge = {
    .info = {PCL_OP_INFO(PENTACL_OP_CROSS_MERGE, "cross_merge"),
             .summary = "B,4,C,H,W to B,C,H*W: undoes each direction and sums the four",
             .base = PENTACL_OP_CROSS_MERGE, .numerics = PENTACL_NUMERICS_ELEMENTWISE,
             .dtypes = PCL_FLOAT_DTYPES},
    .inputs = pcl_one_input,
    .outputs = pcl_one_output,
    .infer = infer,
    .samples = visit_samples,
    .family = &family,
};

const pcl_operator pcl_cross_scan_1b1 = {
    .info = {PCL_OP_INFO(PENTACL_OP_CROSS_SCAN_1B1, "cross_scan_1b1"),
             .summary = "B,4,C,H,W to B,4,C,H*W: plane k in direction k",
             .base = PENTACL_OP_CROSS_SCAN_1B1, .numerics = PENTACL_NUMERICS_EXACT,
             .dtypes = PCL_ALL_DTYPES},
    .inputs = pcl_one_input,
    .outputs = pcl_one_output,
    .infer = infer,
    .samples = visit_samples,
    .family = &family,
};

const pcl_operator pcl_cross_merge_1b1 = {
    .info = {PCL_OP_INFO(PENTACL_OP_CROSS_MERGE_1B1, "cross_merge_1b1"),
             .summary = "B,4,C,H,W to B,4,C,H*W: undoes direction k on plane k",
             .base = PENTACL_OP_CROSS_MERGE_1B1, .numerics = PENTACL_NUMERICS_EXACT,
             .dtypes = PCL_ALL_DTYPES},
    .inputs = pcl_one_input,
    .outputs = pcl_one_output,
    .infer = infer,
    .samples = visit_samples,
    .family = &family,
};
