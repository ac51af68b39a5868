/* The group norm variants for channels-last tensors. */
#include "ops/divisor.h"
#include "ops/group_norm/group_norm.h"

/* These keep the kernels' steps between pixels, and their counts, within 32 bits. */
#define MAX_CHANNELS (INT64_C(1) << 16)
#define MAX_COUNT (INT64_C(1) << 30)
/* The most pixels that one work-item adds up in a row: a longer sum would drift. */
#define MAX_ITEM_PIXELS 512
#define SECTOR_BYTES 32
#define GROUPS_PER_UNIT 2
/* The narrowest band that is worth reading by itself. */
#define LINKED_BAND_BYTES 64
/* The most partial sums that a work-item merges, rather than a launch of its own. */
#define DIRECT_PARTIALS INT64_C(4)

static pentacl_status check_channels_last(pcl_builder *builder, const pcl_norm_shape *shape) {
    if (!pcl_norm_has_layout(builder->problem, PENTACL_LAYOUT_CHANNELS_LAST)) {
        return pcl_decline(builder, "needs channels-last tensors");
    }
    if (shape->channels > MAX_CHANNELS || shape->plane > MAX_COUNT) {
        return pcl_decline(builder, "takes at most 2^30 pixels of 2^16 channels");
    }
    return PENTACL_OK;
}

/* The groups of the widest band of at most `most` channels that tiles a pixel and is a multiple of
 * `width` channels; of the narrowest if all are wider. */
static int64_t choose_band(const pcl_norm_shape *shape, int64_t width, int64_t most) {
    int64_t least = 1;
    while (least * shape->group_channels % width != 0) {
        least *= 2;
    }
    int64_t groups = pcl_min(most / shape->group_channels, shape->groups) / least * least;
    while (groups > least && shape->groups % groups != 0) {
        groups -= least;
    }
    return pcl_max(groups, least);
}

static norm_pixels_args describe_bands(const pcl_norm_shape *shape, int64_t band_groups) {
    return (norm_pixels_args){
        .bands = pcl_divisor(shape->groups / band_groups),
        .group_channels = pcl_divisor(shape->group_channels),
        .band_groups = (u32)band_groups,
        .channels = (u32)shape->channels,
        .pixels = (u32)shape->plane,
    };
}

/* Cuts each sample's pixels into slices, and counts the job's work-groups. */
static pentacl_status cut_slices(pcl_builder *builder, const pcl_norm_shape *shape,
                                 int64_t slice_pixels, norm_pixels_args *args, pcl_norm_job *job) {
    const int64_t slices = pcl_ceil_div(shape->plane, slice_pixels);
    args->slices = pcl_divisor(slices);
    args->slice_pixels = (u32)pcl_min(slice_pixels, shape->plane);
    job->work_groups[0] = shape->samples * slices * args->bands.value;
    job->args = &args->norm;
    job->args_size = sizeof *args;
    if (job->work_groups[0] > MAX_COUNT) {
        return pcl_decline(builder, "takes at most 2^30 bands");
    }
    return PENTACL_OK;
}

/* The first knobs of all GPU variants. */
enum { ITEMS, PACKETS, PARKED, REGISTERS, BAND_BYTES, SPLIT_BATCHES };

/* The channels of one access: a packet where the tensors allow it. */
static int64_t access_width(const pcl_problem *problem, const pcl_norm_shape *shape) {
    const int64_t packet = PCL_NORM_PACKET_BYTES / shape->value_bytes;
    return pcl_norm_is_aligned(problem) && shape->channels % packet == 0 ? packet : 1;
}

/* The packets that one work-item can keep between the passes. */
static int64_t held_packets(const pcl_builder *builder) {
    return (int64_t)builder->knobs[PACKETS] * (builder->knobs[PARKED] + 1);
}

static pentacl_status describe_program(pcl_builder *builder, int64_t width,
                                       pcl_program_spec *program) {
    const int64_t items = builder->knobs[ITEMS];
    /* Parking single values would not pay. */
    const int64_t parked = width > 1 ? builder->knobs[PARKED] : 0;
    /* Beside the parked packets lie three sums a channel, and the exchange. */
    const int64_t item_bytes = parked * builder->knobs[PACKETS] * PCL_NORM_PACKET_BYTES +
                               (3 * width + 3) * (int64_t)sizeof(float);
    if (items * item_bytes > builder->device->local_bytes) {
        return pcl_decline(builder, "needs more local memory than the device has");
    }
    *program = (pcl_program_spec){
        "group_norm/pixels.cl",
        {{"TYPE", builder->problem->tensors[PCL_INPUT].dtype},
         {"WIDTH", width},
         {"ITEMS", items},
         {"PACKETS", builder->knobs[PACKETS]},
         {"PARKED", parked},
         {PCL_MAX_REGISTERS, builder->knobs[REGISTERS]}},
    };
    return PENTACL_OK;
}

/* Seats a work-group across a band of up to `band_bytes`, and names its program. */
static pentacl_status seat_items(pcl_builder *builder, const pcl_norm_shape *shape,
                                 int64_t band_bytes, norm_pixels_args *args,
                                 pcl_program_spec *program) {
    PCL_TRY(check_channels_last(builder, shape));
    const int64_t items = builder->knobs[ITEMS];
    const int64_t width = access_width(builder->problem, shape);
    const int64_t sector = SECTOR_BYTES / shape->value_bytes;
    const int64_t most_channels = items * pcl_min(width, shape->group_channels);
    const int64_t band_groups =
        choose_band(shape, width > 1 && shape->channels % sector == 0 ? sector : width,
                    pcl_min(band_bytes / shape->value_bytes, most_channels));
    const int64_t columns = band_groups * shape->group_channels / width;
    if (columns > items) {
        return pcl_decline(builder, "cannot span so many channels with one work-group");
    }
    *args = describe_bands(shape, band_groups);
    args->columns = pcl_divisor(columns);
    args->rows = pcl_divisor(items / columns);
    args->team_shift = pcl_divisor(items / pcl_ceil_pow2(band_groups)).shift;
    return describe_program(builder, width, program);
}

static pcl_norm_job gpu_job(const pcl_builder *builder, const pcl_program_spec *program) {
    const int64_t items = builder->knobs[ITEMS];
    return (pcl_norm_job){.program = program, .items = items, .merge_items = items};
}

/* The pixels of a slice: whole batches, at least `wanted`, and few enough slices for scratch. */
static int64_t slice_pixels_of(const pcl_builder *builder, const pcl_norm_shape *shape,
                               const norm_pixels_args *args, int64_t wanted) {
    const int64_t least = pcl_ceil_div(shape->plane, pcl_max(pcl_norm_max_slices(shape), 1));
    return pcl_round_up(pcl_max(wanted, least),
                        (int64_t)args->rows.value * builder->knobs[PACKETS]);
}

static pentacl_status build_pixels(pcl_builder *builder) {
    const pcl_norm_shape shape = pcl_norm_shape_of(builder->problem);
    /* A narrower band may fit in the work-group, and with few samples keeps more of them at work.
     */
    const int64_t fitting =
        builder->knobs[ITEMS] * held_packets(builder) * PCL_NORM_PACKET_BYTES / shape.plane;
    const int64_t fair_share = shape.bytes / shape.plane / builder->device->compute_units;
    const int64_t band_bytes =
        pcl_clamp(pcl_min(fitting, fair_share), SECTOR_BYTES, builder->knobs[BAND_BYTES]);
    norm_pixels_args args;
    pcl_program_spec program;
    PCL_TRY(seat_items(builder, &shape, band_bytes, &args, &program));
    if (shape.plane > (int64_t)args.rows.value * MAX_ITEM_PIXELS) {
        return pcl_decline(builder, "cannot take so many pixels in one work-group");
    }
    pcl_norm_job job = gpu_job(builder, &program);
    PCL_TRY(cut_slices(builder, &shape, shape.plane, &args, &job));
    return pcl_norm_launch_whole(builder, &job);
}

const pcl_variant pcl_norm_pixels = {
    "pixels",
    PCL_FOR_GPUS,
    build_pixels,
    {PCL_KNOB("items", 256, 128, 512), PCL_KNOB("packets", 4, 2, 3, 5, 6, 8),
     PCL_KNOB("parked", 0, 1, 2, 3, 4), PCL_KNOB("registers", 0, 40, 48, 56, 64, 72, 80),
     PCL_KNOB("band_bytes", 512, 128, 256)},
};

static pentacl_status build_pixels_linked(pcl_builder *builder) {
    const pcl_norm_shape shape = pcl_norm_shape_of(builder->problem);
    /* A band's work-groups wait for one another, so all should be on the device at once. */
    const int64_t most_slices = builder->device->compute_units;
    const int64_t fitting = most_slices * builder->knobs[ITEMS] * held_packets(builder) *
                            PCL_NORM_PACKET_BYTES / shape.plane;
    norm_pixels_args args;
    pcl_program_spec program;
    PCL_TRY(seat_items(builder, &shape,
                       pcl_clamp(fitting, LINKED_BAND_BYTES, builder->knobs[BAND_BYTES]), &args,
                       &program));
    const int64_t held_pixels = args.rows.value * held_packets(builder);
    const int64_t slices = pcl_min(pcl_ceil_div(shape.plane, held_pixels), most_slices);
    const int64_t slice_pixels =
        slice_pixels_of(builder, &shape, &args, pcl_ceil_div(shape.plane, slices));
    if (slice_pixels > (int64_t)args.rows.value * MAX_ITEM_PIXELS) {
        return pcl_decline(builder, "cannot take so many pixels at once");
    }
    pcl_norm_job job = gpu_job(builder, &program);
    PCL_TRY(cut_slices(builder, &shape, slice_pixels, &args, &job));
    return pcl_norm_launch_linked(builder, &job, args.slices.value);
}

const pcl_variant pcl_norm_pixels_linked = {
    "pixels_linked",
    PCL_FOR_GPUS,
    build_pixels_linked,
    {PCL_KNOB("items", 256, 128, 512), PCL_KNOB("packets", 4, 2, 3, 5, 6, 8),
     PCL_KNOB("parked", 0, 1, 2, 3, 4), PCL_KNOB("registers", 0, 40, 48, 56, 64, 72, 80),
     PCL_KNOB("band_bytes", 256, 64, 128, 512, 1024)},
};

static pentacl_status build_pixels_split(pcl_builder *builder) {
    const pcl_norm_shape shape = pcl_norm_shape_of(builder->problem);
    norm_pixels_args args;
    pcl_program_spec program;
    PCL_TRY(seat_items(builder, &shape, builder->knobs[BAND_BYTES], &args, &program));
    const int64_t fair_share = shape.samples * shape.plane * args.bands.value /
                               (builder->device->compute_units * GROUPS_PER_UNIT);
    const int64_t most =
        (int64_t)args.rows.value * builder->knobs[PACKETS] * builder->knobs[SPLIT_BATCHES];
    pcl_norm_job job = gpu_job(builder, &program);
    PCL_TRY(cut_slices(builder, &shape,
                       slice_pixels_of(builder, &shape, &args, pcl_min(fair_share, most)), &args,
                       &job));
    const int64_t slices = args.slices.value;
    return pcl_norm_launch_sliced(builder, &job, slices,
                                  slices > DIRECT_PARTIALS << args.team_shift);
}

const pcl_variant pcl_norm_pixels_split = {
    "pixels_split",
    PCL_FOR_GPUS,
    build_pixels_split,
    {PCL_KNOB("items", 256, 128, 512), PCL_KNOB("packets", 4, 2, 3, 5, 6, 8),
     PCL_KNOB("parked", 0, 1, 2, 3, 4), PCL_KNOB("registers", 0, 40, 48, 56, 64, 72, 80),
     PCL_KNOB("band_bytes", 512, 256, 1024), PCL_KNOB("batches", 4, 2, 8, 16)},
};

enum { CPU_SLICE_KIB, CPU_STREAM };

#define CPU_MERGE_ITEMS 16
#define CPU_DIRECT_SLICES 16
#define CPU_MAX_SLICE_PIXELS 8192

static pentacl_status build_cpu_pixels(pcl_builder *builder) {
    const pcl_norm_shape shape = pcl_norm_shape_of(builder->problem);
    PCL_TRY(check_channels_last(builder, &shape));
    if (shape.group_channels > NORM_CPU_BAND_CHANNELS) {
        return pcl_decline(builder, "takes at most 2048 channels in a group");
    }
    norm_pixels_args args = describe_bands(&shape, choose_band(&shape, 1, NORM_CPU_BAND_CHANNELS));
    const int64_t band_bytes = args.band_groups * shape.group_channels * shape.value_bytes;
    const int64_t wanted_pixels = pcl_clamp(
        (int64_t)builder->knobs[CPU_SLICE_KIB] * 1024 / band_bytes, 1, CPU_MAX_SLICE_PIXELS);
    const int64_t wanted_slices = pcl_clamp(pcl_ceil_div(shape.plane, wanted_pixels), 1,
                                            pcl_max(pcl_norm_max_slices(&shape), 1));
    const pcl_program_spec program = {
        "group_norm/cpu_pixels.cl",
        {{"TYPE", builder->problem->tensors[PCL_INPUT].dtype},
         {"ITEMS", CPU_MERGE_ITEMS},
         {"STREAM", builder->knobs[CPU_STREAM]}},
    };
    pcl_norm_job job = {.program = &program, .items = 1, .merge_items = CPU_MERGE_ITEMS};
    PCL_TRY(cut_slices(builder, &shape, pcl_ceil_div(shape.plane, wanted_slices), &args, &job));
    const int64_t slices = args.slices.value;
    return slices == 1 ? pcl_norm_launch_whole(builder, &job)
                       : pcl_norm_launch_sliced(builder, &job, slices, slices > CPU_DIRECT_SLICES);
}

const pcl_variant pcl_norm_cpu_pixels = {
    "cpu_pixels",
    PCL_FOR_CPUS,
    build_cpu_pixels,
    {PCL_KNOB("slice_kib", 512, 2048, 128), PCL_KNOB("stream", 1, 0)},
};
