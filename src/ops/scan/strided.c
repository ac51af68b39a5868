/* The variants of cl/scan/strided.cl: any strides, and channels with stride 1. */
#include "ops/divisor.h"
#include "ops/scan/shared.h"
#include "scan/args.h"

enum { KNOB_ITEMS, KNOB_STREAM, KNOB_SCATTER, KNOB_BY_DIRECTION };

typedef struct strided_form {
    int64_t element_bytes; /* more than the type's size where channels move together */
    bool has_loose_input;  /* which is aligned only to its type */
    int64_t items;
    bool streams;
    bool scatters;
    bool whole_pixels;
    bool by_direction;
} strided_form;

static u64 outer_stride_bits(scan_strides strides) {
    return strides.batch | strides.direction | strides.row | strides.column;
}

int64_t pcl_scan_channel_bytes(const pcl_problem *problem) {
    const scan_strides input = pcl_scan_strides_of(problem, PCL_INPUT);
    const scan_strides output = pcl_scan_strides_of(problem, PCL_OUTPUT);
    if (input.channel != 1 || output.channel != 1) {
        return 0;
    }
    const int64_t element_bytes = pcl_element_bytes(problem);
    const u64 steps = outer_stride_bits(input) | outer_stride_bits(output) |
                      (u64)pcl_scan_shape_of(problem).channels;
    const u64 bits = steps * (u64)element_bytes | (u64)pcl_shared_alignment(problem);
    const int64_t widest = pcl_lowest_bit((int64_t)bits);
    /* Each further size would be one more program. */
    const int64_t four_channels = 4 * element_bytes;
    if (widest == VEC16_BYTES) {
        return widest;
    }
    return widest >= four_channels ? four_channels : element_bytes;
}

bool pcl_scan_has_loose_input(const pcl_problem *problem) {
    const int64_t element_bytes = pcl_element_bytes(problem);
    const u64 steps = outer_stride_bits(pcl_scan_strides_of(problem, PCL_OUTPUT)) |
                      (u64)pcl_scan_shape_of(problem).channels;
    return pcl_scan_channel_bytes(problem) == element_bytes &&
           steps * (u64)element_bytes % VEC16_BYTES == 0 &&
           pcl_tensor_alignment(&problem->tensors[PCL_OUTPUT]) >= VEC16_BYTES;
}

/* The strides in elements that hold `fused` channels each. */
static scan_strides fuse_channels(scan_strides strides, u64 fused) {
    return (scan_strides){strides.batch / fused, strides.direction / fused, strides.channel,
                          strides.row / fused, strides.column / fused};
}

static pentacl_status add_strided(pcl_builder *builder, strided_form form) {
    const pcl_problem *problem = builder->problem;
    const pcl_scan_shape shape = pcl_scan_shape_of(problem);
    const int64_t fused = form.element_bytes / pcl_element_bytes(problem);
    const int64_t channels = form.whole_pixels ? 1 : shape.channels / fused;
    const int64_t quarter = pcl_ceil_div(shape.length, 4);
    const int64_t count =
        shape.batch * channels * (form.by_direction ? DIRECTIONS * quarter : shape.length);
    const scan_strides output = pcl_scan_strides_of(problem, PCL_OUTPUT);
    const int64_t input_bytes =
        form.has_loose_input ? pcl_element_bytes(problem) : form.element_bytes;
    scan_strides input = fuse_channels(pcl_scan_strides_of(problem, PCL_INPUT),
                                       (u64)(input_bytes / pcl_element_bytes(problem)));
    input.channel *= (u64)(form.element_bytes / input_bytes);
    const scan_strided_args args = {.count = (u64)count,
                                    .pixel_elements = (u64)(shape.channels / fused),
                                    .input = input,
                                    .output = fuse_channels(output, (u64)fused),
                                    .channels = pcl_wide_divisor(channels),
                                    .length = pcl_wide_divisor(shape.length),
                                    .height = pcl_wide_divisor(shape.height),
                                    .width = pcl_wide_divisor(shape.width),
                                    .channels_fastest = output.channel < output.column,
                                    .scatters = form.scatters,
                                    .quarter = pcl_wide_divisor(quarter)};
    const pcl_program_spec program = {"scan/strided.cl",
                                      {{"OPERATOR", problem->op},
                                       {"ELEMENT_BYTES", form.element_bytes},
                                       {"INPUT_BYTES", input_bytes},
                                       {"SUM_TYPE", pcl_scan_sum_type(problem)},
                                       {"WIDE_INDICES", problem->wide_indices},
                                       {"ITEMS", form.items},
                                       {"STREAM", form.streams},
                                       {"BY_DIRECTION", form.by_direction},
                                       {"WHOLE_PIXELS", form.whole_pixels}}};
    const pcl_launch launch = {.program = &program,
                               .kernel = "scan_strided",
                               .items = {form.items},
                               .args = &args,
                               .args_size = sizeof args,
                               .products = (double)count * DIRECTIONS,
                               .first_group = &args.first_group};
    return pcl_add_element_launch(builder, launch, count);
}

static pentacl_status build_general(pcl_builder *builder) {
    const strided_form form = {.element_bytes = pcl_element_bytes(builder->problem),
                               .items = pcl_min(256, builder->device->max_group_items)};
    return add_strided(builder, form);
}

static pentacl_status add_channels(pcl_builder *builder, strided_form form) {
    form.has_loose_input = pcl_scan_has_loose_input(builder->problem);
    form.element_bytes =
        form.has_loose_input ? VEC16_BYTES : pcl_scan_channel_bytes(builder->problem);
    if (form.element_bytes == 0) {
        return pcl_decline(builder, "needs several channels, with stride 1 in input and output");
    }
    form.streams = form.streams && form.element_bytes == VEC16_BYTES;
    return add_strided(builder, form);
}

static bool directions_follow(const pcl_problem *problem) {
    return pcl_scan_strides_of(problem, PCL_OUTPUT).direction ==
           (u64)pcl_scan_shape_of(problem).channels;
}

static pentacl_status build_channels(pcl_builder *builder) {
    if (builder->knobs[KNOB_SCATTER] && builder->problem->op != PENTACL_OP_CROSS_SCAN) {
        return pcl_decline(builder, "scatters only for cross_scan");
    }
    const bool by_direction = builder->knobs[KNOB_BY_DIRECTION];
    if (by_direction && (builder->knobs[KNOB_SCATTER] || !directions_follow(builder->problem))) {
        return pcl_decline(builder, "goes by direction only without scatter, and into directions "
                                    "that follow one another's channels");
    }
    return add_channels(builder, (strided_form){.items = builder->knobs[KNOB_ITEMS],
                                                .by_direction = by_direction,
                                                .streams = builder->knobs[KNOB_STREAM],
                                                .scatters = builder->knobs[KNOB_SCATTER]});
}

static pentacl_status build_cpu_channels(pcl_builder *builder) {
    return add_channels(builder,
                        (strided_form){.items = builder->knobs[KNOB_ITEMS], .whole_pixels = true});
}

const pcl_variant pcl_scan_general = {.name = "general", .build = build_general};

const pcl_variant pcl_scan_channels = {
    .name = "channels",
    .tune_scope = PCL_FOR_GPUS,
    .build = build_channels,
    .knobs = {PCL_KNOB("items", 256, 128, 512), PCL_KNOB("stream", 0, 1), PCL_KNOB("scatter", 0, 1),
              PCL_KNOB("by_direction", 0, 1)}};

const pcl_variant pcl_scan_cpu_channels = {.name = "cpu_channels",
                                           .tune_scope = PCL_FOR_CPUS,
                                           .build = build_cpu_channels,
                                           .knobs = {PCL_KNOB("items", 64, 16)}};
