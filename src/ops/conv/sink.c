#include "ops/conv/sink.h"

#include "ops/divisor.h"

#define MOMENTS_BYTES 12
#define TERMS_BYTES 16
#define MERGE_ROUNDS 4 /* of its loops, for one partial result */
#define MAX_MERGE_GROUPS (1 << 20)

static int64_t plane_count(const pcl_problem *problem) {
    const int64_t *shape = problem->tensors[PCL_OUTPUT].shape;
    return shape[0] * shape[1];
}

pcl_binding pcl_conv_reserve_partials(pcl_builder *builder, int64_t partial_count) {
    if (!pcl_conv_has_norm(builder->problem)) {
        return (pcl_binding){PCL_OUTPUT, 0};
    }
    const int64_t bytes = plane_count(builder->problem) * partial_count * MOMENTS_BYTES;
    return (pcl_binding){PCL_SCRATCH, pcl_reserve_scratch(builder, bytes)};
}

static bool writes_output_directly(const pcl_problem *problem, const pcl_conv_view *output) {
    const pentacl_tensor_desc *residual = &problem->tensors[PCL_RESIDUAL];
    return !pcl_conv_has_norm(problem) && output->vectors &&
           (residual->dtype == PENTACL_DTYPE_NONE ||
            (pcl_tensor_same_view(residual, &problem->tensors[PCL_OUTPUT]) &&
             pcl_tensor_alignment(residual) >= PCL_UNIT_BYTES));
}

/* An f32 output needs all the bits of its sums, unless they came from TF32. */
static bool may_park_in_16_bits(const pcl_problem *problem) {
    return pcl_conv_has_norm(problem) && (problem->tensors[PCL_OUTPUT].dtype != PENTACL_F32 ||
                                          problem->tensors[PCL_INPUT].dtype == PENTACL_F32);
}

static pcl_conv_view choose_parking(pcl_builder *builder, pcl_conv_view output, int32_t type) {
    const bool centred = type == TYPE_CENTRED;
    if (builder->problem->aliasing == PENTACL_ALIAS_NONE && (output.vectors || !centred) &&
        pcl_conv_type_bytes(output.type) == pcl_conv_type_bytes(type)) {
        output.type = type;
        return output;
    }
    /* 16-bit sums are only stored as vectors, so their innermost axis is padded. A few channels
     * would then take more room than in f32, and are parked as planes. */
    const int64_t *shape = builder->problem->tensors[PCL_OUTPUT].shape;
    const int64_t unit = centred ? pcl_conv_unit_elements(type) : 1;
    const bool channels_last = output.channels_last && 2 * shape[1] > unit;
    const tensor_strides sizes = {shape[0], pcl_round_up(shape[1], channels_last ? unit : 1),
                                  shape[2], pcl_round_up(shape[3], channels_last ? 1 : unit)};
    return pcl_conv_scratch_view(builder, type, sizes, channels_last);
}

/* In the order in which the finishing pass reads them. */
static void reserve_patches(pcl_builder *builder, pcl_conv_sink *sink, int64_t patch_width) {
    const int64_t *shape = builder->problem->tensors[PCL_OUTPUT].shape;
    const int64_t columns = pcl_ceil_div(shape[3], patch_width);
    const int64_t channels = sink->target.channels_last ? DEALT_CHANNELS(shape[1]) : shape[1];
    const int64_t row = channels * columns;
    const int64_t image = pcl_ceil_div(shape[2], 2) * row;
    sink->patches.strides = sink->target.channels_last ? (tensor_strides){image, 1, row, channels}
                                                       : (tensor_strides){image, columns, row, 1};
    const int64_t bytes = shape[0] * image * 2 * (int64_t)sizeof(float);
    sink->patches.binding = (pcl_binding){PCL_SCRATCH, pcl_reserve_scratch(builder, bytes)};
    sink->patch_shift = (int32_t)pcl_divisor(patch_width).shift;
}

pcl_conv_sink pcl_conv_choose_sink(pcl_builder *builder, int64_t partial_count,
                                   int64_t patch_width) {
    const pcl_problem *problem = builder->problem;
    pcl_conv_sink sink = {.kind = SINK_OUTPUT,
                          .target = pcl_conv_view_of(problem, PCL_OUTPUT),
                          .partials = pcl_conv_reserve_partials(builder, partial_count),
                          .partial_count = pcl_conv_has_norm(problem) ? partial_count : 0,
                          .patches.binding = {PCL_OUTPUT, 0}};
    if (writes_output_directly(problem, &sink.target)) {
        return sink;
    }
    const bool centred = patch_width != 0 && may_park_in_16_bits(problem);
    sink.kind = pcl_conv_has_norm(problem) ? SINK_MEASURED : SINK_PARKED;
    sink.target = choose_parking(builder, sink.target, centred ? TYPE_CENTRED : TYPE_F32);
    if (centred) {
        reserve_patches(builder, &sink, patch_width);
    }
    return sink;
}

pcl_conv_sink pcl_conv_park_in_f32(pcl_builder *builder, int64_t partial_count) {
    pcl_conv_sink sink = pcl_conv_choose_sink(builder, partial_count, 0);
    if (sink.kind == SINK_OUTPUT) {
        sink.kind = SINK_PARKED;
        sink.target = choose_parking(builder, sink.target, TYPE_F32);
    }
    return sink;
}

sink_args pcl_conv_sink_args(const pcl_problem *problem, const pcl_conv_sink *sink) {
    const int64_t *shape = problem->tensors[PCL_OUTPUT].shape;
    return (sink_args){.affine = pcl_conv_affine(problem),
                       .target = sink->target.strides,
                       .patches = sink->patches.strides,
                       .channels = (int32_t)shape[1],
                       .height = (int32_t)shape[2],
                       .width = (int32_t)shape[3],
                       .vectors = sink->target.vectors,
                       .has_residual = problem->tensors[PCL_RESIDUAL].dtype != PENTACL_DTYPE_NONE};
}

static pentacl_status add_merge(pcl_builder *builder, pcl_binding partials, int64_t partial_count,
                                bool dealt, pcl_binding *terms) {
    const pcl_problem *problem = builder->problem;
    const merge_args args = {.affine = pcl_conv_affine(problem),
                             .channels = problem->tensors[PCL_OUTPUT].shape[1],
                             .planes = plane_count(problem),
                             .partials = partial_count,
                             .eps = (float)problem->params.conv.eps,
                             .dealt = dealt};
    const int64_t entries =
        args.planes / args.channels * (dealt ? DEALT_CHANNELS(args.channels) : args.channels);
    *terms = (pcl_binding){PCL_SCRATCH, pcl_reserve_scratch(builder, entries * TERMS_BYTES)};
    const int64_t items = MERGE_ITEMS_FOR(builder->device->is_cpu);
    /* The tree over a work-group's results costs as much as a few more. */
    const int64_t plane_rounds = MERGE_ROUNDS * (pcl_ceil_div(partial_count, items) + 8);
    return pcl_add_launch(
        builder,
        &(pcl_launch){.program = &pcl_conv_support,
                      .kernel = "conv_merge",
                      .groups = {pcl_min(args.planes, MAX_MERGE_GROUPS)},
                      .items = {items},
                      .buffers = {partials, {PCL_BIAS, 0}, {PCL_GAMMA, 0}, {PCL_BETA, 0}, *terms},
                      .args = &args,
                      .args_size = sizeof args,
                      .loop_rounds = plane_rounds * pcl_ceil_div(args.planes, MAX_MERGE_GROUPS)});
}

pentacl_status pcl_conv_add_merge(pcl_builder *builder, pcl_binding partials, int64_t partial_count,
                                  pcl_binding *terms) {
    return add_merge(builder, partials, partial_count, false, terms);
}

/* A parked sum is off by half a step at most. This leaves the rest of each type's tolerance to the
 * output's own rounding or, for f32, to TF32's. */
static float coarse_step(int32_t output_type) {
    if (output_type == TYPE_F32) {
        return 4e-3F;
    }
    return output_type == TYPE_F16 ? 6e-3F : 4e-2F;
}

static bool matches_vectors(const pcl_conv_view *view, const pcl_conv_view *output) {
    return view->vectors && view->channels_last == output->channels_last;
}

static bool finishes_in_vectors(const pcl_conv_view *parked, const pcl_conv_view *output,
                                const pcl_conv_view *residual) {
    const int64_t residual_step = output->channels_last ? residual->strides.c : residual->strides.x;
    return output->vectors && matches_vectors(parked, output) &&
           (residual_step == 0 || matches_vectors(residual, output));
}

pentacl_status pcl_conv_add_finish(pcl_builder *builder, const pcl_conv_sink *sink,
                                   const pcl_conv_weights *weights) {
    if (sink->kind == SINK_OUTPUT) {
        return PENTACL_OK;
    }
    const pcl_problem *problem = builder->problem;
    const conv_shape shape = pcl_conv_shape(problem);
    const pcl_conv_view input = pcl_conv_view_of(problem, PCL_INPUT);
    const pcl_conv_view output = pcl_conv_view_of(problem, PCL_OUTPUT);
    const pcl_conv_view residual = pcl_conv_view_of(problem, PCL_RESIDUAL);
    const bool last = output.channels_last;
    const bool vectors = finishes_in_vectors(&sink->target, &output, &residual);
    const int64_t width = vectors ? pcl_conv_unit_elements(output.type) : 1;
    const int64_t inner = (last ? shape.out_channels : shape.out_width) / width;
    const int64_t blocks =
        pcl_ceil_div(last ? shape.out_width : shape.out_height, FINISH_REPEATS(last, width));
    const int64_t middle = last ? blocks : shape.out_channels;
    const int64_t work_items = inner * middle * shape.batch * (last ? shape.out_height : blocks);
    if (work_items > INT32_MAX) {
        return pcl_decline(builder, "has too many outputs for its finishing pass");
    }
    pcl_binding terms;
    PCL_TRY(add_merge(builder, sink->partials, sink->partial_count, last, &terms));
    const finish_args args = {.source = {shape, input.strides, weights->layout},
                              .parked = sink->target.strides,
                              .patches = sink->patches.strides,
                              .output = output.strides,
                              .residual = residual.strides,
                              .inner = pcl_divisor(inner),
                              .middle = pcl_divisor(middle),
                              .images = pcl_divisor(shape.batch),
                              .work_items = (uint32_t)work_items,
                              .patch_shift = sink->patch_shift,
                              .coarse_step = coarse_step(output.type),
                              .residual_type = residual.type,
                              .dealt_patches = sink->target.channels_last,
                              .activation = (int32_t)problem->params.conv.activation};
    const pcl_program_spec program = {"conv/finish.cl",
                                      {{"INPUT_TYPE", input.type},
                                       {"PARKED_TYPE", sink->target.type},
                                       {"OUTPUT_TYPE", output.type}}};
    /* Sums that were parked too coarsely are computed again. */
    const int64_t output_rounds =
        sink->target.type == TYPE_CENTRED ? pcl_conv_sum_rounds(&shape) : 1;
    static const char *const kernels[2][2] = {{"conv_finish_rows", "conv_finish_row_vectors"},
                                              {"conv_finish_pixels", "conv_finish_pixel_vectors"}};
    return pcl_add_launch(
        builder,
        &(pcl_launch){.program = &program,
                      .kernel = kernels[last][vectors],
                      .groups = {pcl_ceil_div(work_items, FINISH_ITEMS)},
                      .items = {FINISH_ITEMS},
                      .buffers = {sink->target.binding, input.binding, weights->binding,
                                  residual.binding, sink->patches.binding, terms, output.binding},
                      .args = &args,
                      .args_size = sizeof args,
                      .loop_rounds = FINISH_REPEATS(last, width) * width * output_rounds});
}
