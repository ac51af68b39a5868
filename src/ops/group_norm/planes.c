/* The group norm variants for planar tensors. */
#include "ops/divisor.h"
#include "ops/group_norm/shared.h"
#include "ops/movers.h"

/* Keeps byte offsets within a group, and counts of slices, within 32 bits. */
#define MAX_GROUP_BYTES (INT64_C(1) << 31)
#define MAX_ALL_SLICES (INT64_C(1) << 30)
/* Enough work-groups for each compute unit to even out their ends. */
#define GROUPS_PER_COMPUTE_UNIT 4

/* The problem as the kernels see it. */
typedef struct planes {
    pcl_norm_shape shape; /* on a GPU, a view's rows are widened to whole packets */
    norm_planes_args args;
    bool is_view;
    bool is_sliced; /* not a view, but its samples lie apart */
} planes;

static pentacl_status check_size(pcl_builder *builder, const pcl_norm_shape *shape) {
    if (shape->group_elements * shape->value_bytes > MAX_GROUP_BYTES ||
        shape->samples * shape->channels > MAX_ALL_SLICES || shape->bytes / 1024 > MAX_ALL_SLICES) {
        return pcl_decline(builder, "takes at most 2^30 planes, 1 TiB, and 2 GiB a group");
    }
    return PENTACL_OK;
}

static pentacl_status find_planes(pcl_builder *builder, planes *found) {
    *found = (planes){.shape = pcl_norm_shape_of(builder->problem)};
    if (!pcl_norm_view_of(builder->problem, PENTACL_LAYOUT_CONTIGUOUS, &found->args.view)) {
        return pcl_decline(builder, "needs planes of rows whose elements are consecutive");
    }
    return check_size(builder, &found->shape);
}

static bool is_sample_dense(const planes *found, const norm_strides *strides) {
    const pcl_norm_shape *shape = &found->shape;
    return found->args.view.rows.value == 1 &&
           (shape->channels == 1 || strides->channel == (u64)(shape->plane * shape->value_bytes));
}

/* Whether each group is one segment, which a packet's bounds cut alike in input and output. */
static bool has_segments(const pcl_problem *problem, const planes *found) {
    const norm_view *view = &found->args.view;
    return is_sample_dense(found, &view->input) && is_sample_dense(found, &view->output) &&
           pcl_shared_alignment(problem) == VEC16_BYTES &&
           (view->input.sample - view->output.sample) % VEC16_BYTES == 0;
}

static pentacl_status find_packets(pcl_builder *builder, planes *found) {
    PCL_TRY(find_planes(builder, found));
    const pcl_problem *problem = builder->problem;
    pcl_norm_shape *shape = &found->shape;
    found->is_view =
        !has_segments(problem, found) || shape->plane * shape->value_bytes < VEC16_BYTES;
    if (!found->is_view) {
        found->is_sliced = !pcl_norm_has_layout(problem, PENTACL_LAYOUT_CONTIGUOUS);
        return PENTACL_OK;
    }
    const norm_view *view = &found->args.view;
    const int64_t input =
        pcl_norm_view_alignment(problem, PCL_INPUT, PENTACL_LAYOUT_CONTIGUOUS, view);
    const int64_t output =
        pcl_norm_view_alignment(problem, PCL_OUTPUT, PENTACL_LAYOUT_CONTIGUOUS, view);
    const int64_t row_bytes = view->width.value * shape->value_bytes;
    const int64_t packets = pcl_ceil_div(row_bytes + VEC16_BYTES - output, VEC16_BYTES);
    found->args.row_packets = pcl_divisor(packets);
    found->args.has_whole_packets =
        pcl_min(input, output) == VEC16_BYTES && row_bytes % VEC16_BYTES == 0;
    shape->plane = view->rows.value * packets * VEC16_BYTES / shape->value_bytes;
    shape->group_elements = shape->group_channels * shape->plane;
    return check_size(builder, shape);
}

static norm_planes_args describe_planes(const planes *found, int64_t slice_elements) {
    const pcl_norm_shape *shape = &found->shape;
    const int64_t slices = pcl_ceil_div(shape->group_elements, slice_elements);
    norm_planes_args args = found->args;
    args.plane = pcl_divisor(shape->plane);
    args.groups = pcl_divisor(shape->groups);
    args.slices = pcl_divisor(slices);
    args.channels = (u32)shape->channels;
    args.group_channels = (u32)shape->group_channels;
    args.group_elements = (u32)shape->group_elements;
    args.slice_elements = (u32)pcl_min(slice_elements, shape->group_elements);
    args.all_slices = (u32)(shape->all_groups * slices);
    return args;
}

/* The first knobs of all GPU variants. */
enum { ITEMS, PACKETS, LOCAL_BATCHES, AHEAD, SPLIT_BATCHES };

#define PROGRAM_KNOBS PCL_KNOB("items", 256, 128, 512, 1024), PCL_NORM_LOADING_KNOBS

static pcl_program_spec planes_program(const pcl_builder *builder, const planes *found) {
    return (pcl_program_spec){
        PCL_NORM_PLANES_SOURCE,
        {{"TYPE", builder->problem->tensors[PCL_INPUT].dtype},
         {"ITEMS", builder->knobs[ITEMS]},
         {"PACKETS", builder->knobs[PACKETS]},
         {"LOCAL_BATCHES", builder->knobs[LOCAL_BATCHES]},
         {"AHEAD", found->is_view ? 0 : builder->knobs[AHEAD]},
         {"VIEW", found->is_view},
         {"SLICED", found->is_sliced},
         {"ALL_ACTIVATIONS", pcl_norm_needs_all_activations(builder->problem)}},
    };
}

static pcl_norm_job gpu_job(const pcl_builder *builder, const pcl_program_spec *program,
                            int64_t work_groups, norm_planes_args *args) {
    const int64_t items = builder->knobs[ITEMS];
    return (pcl_norm_job){.program = program,
                          .work_groups = work_groups,
                          .items = items,
                          .merge_items = items,
                          .args = &args->norm,
                          .args_size = sizeof *args,
                          .unrolled = true};
}

/* The elements that one work-item loads at once. */
static int64_t batch_elements(const pcl_builder *builder, const pcl_norm_shape *shape) {
    return (int64_t)builder->knobs[PACKETS] * VEC16_BYTES / shape->value_bytes;
}

static pentacl_status check_local_memory(pcl_builder *builder) {
    const int64_t local_packets = (int64_t)builder->knobs[LOCAL_BATCHES] * builder->knobs[PACKETS];
    /* Beside the packets that it keeps lie the table and the exchange. */
    const int64_t item_bytes =
        local_packets * VEC16_BYTES + (NORM_TABLE_CHANNELS + 1) * 2 * (int64_t)sizeof(float);
    if (builder->knobs[ITEMS] * item_bytes > builder->device->local_bytes) {
        return pcl_decline_room(builder, "needs more local memory than the device has");
    }
    return PENTACL_OK;
}

static pentacl_status build_whole(pcl_builder *builder, bool is_on_trial) {
    planes found;
    PCL_TRY(find_packets(builder, &found));
    const pcl_norm_shape shape = found.shape;
    const int64_t items = builder->knobs[ITEMS];
    const int64_t local_batches = builder->knobs[LOCAL_BATCHES];
    const int64_t batches = pcl_ceil_div(shape.group_elements, batch_elements(builder, &shape));
    const int64_t table_items = pcl_ceil_div(shape.group_channels, NORM_TABLE_CHANNELS);
    if (batches > items * PCL_NORM_MAX_BATCHES || table_items > items) {
        return pcl_decline(builder, "cannot take so large a group in one work-group");
    }
    PCL_TRY(check_local_memory(builder));
    /* A lone work-item would write half a sector at a time. */
    const int64_t sector_lanes =
        shape.group_elements * shape.value_bytes >= PCL_SECTOR_BYTES ? 2 : 1;
    /* The smallest subgroup that holds a group, unless a larger one puts more of the device to
     * work. */
    const int64_t holding =
        pcl_max(pcl_max(pcl_ceil_div(batches, local_batches + 1), table_items), sector_lanes);
    const int64_t filling =
        builder->device->compute_units * GROUPS_PER_COMPUTE_UNIT * items / shape.all_groups;
    const int64_t lanes =
        pcl_ceil_pow2(pcl_clamp(pcl_max(holding, pcl_min(filling, batches)), 1, items));
    norm_planes_args args = describe_planes(&found, shape.group_elements);
    args.subgroup_shift = pcl_divisor(lanes).shift;
    const pcl_program_spec program = planes_program(builder, &found);
    const int64_t work_groups = pcl_ceil_div(shape.all_groups, items / lanes);
    pcl_norm_job job = gpu_job(builder, &program, work_groups, &args);
    job.is_on_trial = is_on_trial;
    return pcl_norm_launch_whole(builder, &job);
}

static pentacl_status build_planes(pcl_builder *builder) { return build_whole(builder, false); }
static pentacl_status build_on_trial(pcl_builder *builder) { return build_whole(builder, true); }

const pcl_variant pcl_norm_planes_on_trial = {
    .name = "planes",
    .tune_scope = PCL_FOR_GPUS,
    .build = build_on_trial,
    .knobs = {PROGRAM_KNOBS},
};

const pcl_variant pcl_norm_planes = {
    .name = "planes",
    .tune_scope = PCL_FOR_GPUS,
    .build = build_planes,
    .knobs = {PROGRAM_KNOBS},
};

static pentacl_status build_planes_split(pcl_builder *builder) {
    planes found;
    PCL_TRY(find_packets(builder, &found));
    const pcl_norm_shape shape = found.shape;
    const int64_t items = builder->knobs[ITEMS];
    const int64_t batch = items * batch_elements(builder, &shape);
    const int64_t fair_share = shape.all_groups * shape.group_elements /
                               (builder->device->compute_units * GROUPS_PER_COMPUTE_UNIT);
    const int64_t batches = pcl_clamp(fair_share / batch, 1, builder->knobs[SPLIT_BATCHES]);
    const int64_t table_elements = (NORM_TABLE_CHANNELS * items - 1) * shape.plane;
    norm_planes_args args = describe_planes(&found, pcl_min(batches * batch, table_elements));
    const pcl_program_spec program = planes_program(builder, &found);
    const pcl_norm_job job = gpu_job(builder, &program, args.all_slices, &args);
    const int64_t slices = args.slices.value;
    return slices > 2 * items ? pcl_norm_launch_merged(builder, &job, slices, &job)
                              : pcl_norm_launch_sliced(builder, &job, slices);
}

const pcl_variant pcl_norm_planes_split = {
    .name = "planes_split",
    .tune_scope = PCL_FOR_GPUS,
    .build = build_planes_split,
    .knobs = {PROGRAM_KNOBS, PCL_KNOB("batches", 2, 1, 4, 8)},
};

static pentacl_status build_planes_linked(pcl_builder *builder) {
    planes found;
    PCL_TRY(find_packets(builder, &found));
    const pcl_norm_shape shape = found.shape;
    PCL_TRY(check_local_memory(builder));
    const int64_t items = builder->knobs[ITEMS];
    const int64_t local_batches = builder->knobs[LOCAL_BATCHES];
    const int64_t batch = items * batch_elements(builder, &shape);
    const int64_t group_batches = pcl_ceil_div(shape.group_elements, batch);
    const int64_t most_slices = pcl_norm_max_linked_slices(builder->device);
    const int64_t slices = pcl_min(pcl_ceil_div(group_batches, local_batches + 1), most_slices);
    const int64_t batches = pcl_ceil_div(group_batches, slices);
    const int64_t channels = pcl_min(batches * batch / shape.plane + 2, shape.group_channels);
    if (batches > PCL_NORM_LINKED_EXCESS * (local_batches + 1) ||
        channels > NORM_TABLE_CHANNELS * items) {
        return pcl_decline(builder, "cannot take so large a group at once");
    }
    norm_planes_args args = describe_planes(&found, batches * batch);
    const pcl_program_spec program = planes_program(builder, &found);
    const pcl_norm_job job = gpu_job(builder, &program, args.all_slices, &args);
    return pcl_norm_launch_linked(builder, &job, args.slices.value);
}

const pcl_variant pcl_norm_planes_linked = {
    .name = "planes_linked",
    .tune_scope = PCL_FOR_GPUS,
    .build = build_planes_linked,
    .knobs = {PROGRAM_KNOBS},
};

#define MAX_STAGED_GROUP_BYTES 4096

static pentacl_status build_planes_staged(pcl_builder *builder) {
    planes found;
    PCL_TRY(find_packets(builder, &found));
    const pcl_norm_shape shape = found.shape;
    const int64_t group_bytes = shape.group_elements * shape.value_bytes;
    if (found.is_view || found.is_sliced || group_bytes % VEC16_BYTES == 0 ||
        group_bytes > MAX_STAGED_GROUP_BYTES) {
        return pcl_decline(builder, "is for dense, aligned groups of up to 4 KiB that are not "
                                    "whole packets, with planes of at least one");
    }
    const int64_t items = builder->knobs[ITEMS];
    const int64_t tile_bytes = items * builder->knobs[PACKETS] * VEC16_BYTES;
    const int64_t most = pcl_min(pcl_min(tile_bytes / group_bytes, items),
                                 NORM_TABLE_CHANNELS * items / shape.group_channels);
    /* So many groups are whole sectors. */
    const int64_t step = PCL_SECTOR_BYTES / pcl_lowest_bit(group_bytes);
    if (most < step) {
        return pcl_decline(builder, "needs a larger tile for such groups");
    }
    /* Beside the tile lie the table and the exchange. */
    if (tile_bytes + items * (4 * NORM_TABLE_CHANNELS + 2) * (int64_t)sizeof(float) >
        builder->device->local_bytes) {
        return pcl_decline_room(builder, "needs more local memory than the device has");
    }
    const int64_t fair_share =
        shape.all_groups / (builder->device->compute_units * GROUPS_PER_COMPUTE_UNIT);
    const int64_t tile_groups = pcl_clamp(fair_share, step, most) / step * step;
    norm_planes_args args = describe_planes(&found, shape.group_elements);
    args.joined_groups = (u32)tile_groups;
    args.subgroup_shift = pcl_divisor(items / pcl_ceil_pow2(tile_groups)).shift;
    const pcl_program_spec program = {
        "group_norm/staged.cl",
        {{"TYPE", builder->problem->tensors[PCL_INPUT].dtype},
         {"ITEMS", items},
         {"PACKETS", builder->knobs[PACKETS]},
         {"ALL_ACTIVATIONS", pcl_norm_needs_all_activations(builder->problem)}},
    };
    const pcl_norm_job job =
        gpu_job(builder, &program, pcl_ceil_div(shape.all_groups, tile_groups), &args);
    return pcl_norm_launch_whole(builder, &job);
}

const pcl_variant pcl_norm_planes_staged = {
    .name = "planes_staged",
    .tune_scope = PCL_FOR_GPUS,
    .build = build_planes_staged,
    .knobs = {PCL_KNOB("items", 256, 128), PCL_KNOB("packets", 4, 2, 6)},
};

enum { CPU_SLICE_KIB, CPU_STREAM };

#define CPU_MERGE_ITEMS 16
#define CPU_DIRECT_SLICES 256
#define CPU_LEAST_SLICE 16384

/* How many values of a group are consecutive in a tensor. */
static fast_divisor run_of(const planes *found, const norm_strides *strides) {
    const pcl_norm_shape *shape = &found->shape;
    const int64_t width = found->args.view.width.value;
    if (width < shape->plane && strides->row != width * shape->value_bytes) {
        return pcl_divisor(width);
    }
    const bool planes_follow = strides->channel == (u64)(shape->plane * shape->value_bytes);
    return pcl_divisor(planes_follow ? shape->group_elements : shape->plane);
}

static void join_small_groups(planes *found) {
    pcl_norm_shape *shape = &found->shape;
    const int64_t joined = pcl_norm_largest_part(
        shape->groups, 1, pcl_min(NORM_CPU_BLOCK / shape->group_elements, NORM_CPU_JOINED_GROUPS));
    found->args.norm_channels = pcl_divisor(shape->group_channels);
    found->args.joined_groups = (u32)joined;
    shape->groups /= joined;
    shape->all_groups /= joined;
    shape->group_channels *= joined;
    shape->group_elements *= joined;
}

static pentacl_status build_cpu_planes(pcl_builder *builder) {
    planes found;
    PCL_TRY(find_planes(builder, &found));
    join_small_groups(&found);
    const pcl_norm_shape shape = found.shape;
    found.args.input_run = run_of(&found, &found.args.view.input);
    found.args.output_run = run_of(&found, &found.args.view.output);
    int64_t slice_elements = (int64_t)builder->knobs[CPU_SLICE_KIB] * 1024 / shape.value_bytes;
    if (shape.all_groups < builder->device->compute_units) {
        const int64_t fair_share = shape.group_elements / builder->device->compute_units;
        slice_elements =
            pcl_min(slice_elements, pcl_round_up(pcl_max(fair_share, 1), CPU_LEAST_SLICE));
    }
    norm_planes_args args = describe_planes(&found, slice_elements);
    args.item_slices = (u32)pcl_norm_cpu_share(&shape, args.all_slices, args.slices.value);
    const pcl_program_spec program = {
        "group_norm/cpu_planes.cl",
        {{"TYPE", builder->problem->tensors[PCL_INPUT].dtype},
         {"ITEMS", CPU_MERGE_ITEMS},
         {"STREAM", builder->knobs[CPU_STREAM]}},
    };
    const pcl_norm_job job = {.program = &program,
                              .work_groups = pcl_ceil_div(args.all_slices, args.item_slices),
                              .items = 1,
                              .merge_items = CPU_MERGE_ITEMS,
                              .args = &args.norm,
                              .args_size = sizeof args};
    return pcl_norm_launch_fewest(builder, &job, args.slices.value, CPU_DIRECT_SLICES);
}

const pcl_variant pcl_norm_cpu_planes = {
    .name = "cpu_planes",
    .tune_scope = PCL_FOR_CPUS,
    .build = build_cpu_planes,
    .knobs = {PCL_KNOB("slice_kib", 2048, 512, 128), PCL_KNOB("stream", 1, 0)},
};
