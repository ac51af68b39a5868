/* The group norm variants for channels-last tensors on a GPU. */
#include "ops/divisor.h"
#include "ops/group_norm/bands.h"
#include "ops/movers.h"

/* The most pixels that one work-item adds up in a row: a longer sum would drift. */
#define MAX_ITEM_PIXELS 512
#define GROUPS_PER_COMPUTE_UNIT 2
/* Bands share a work-group only while each compute unit still gets so many. */
#define SHARED_GROUPS_PER_COMPUTE_UNIT 6
/* The fewest rows that are worth a work-item of their own to add up. */
#define LEAST_SUM_ROWS 8
/* The sums of a group that are worth a lane of their own to merge. */
#define LANE_SUMS 3
/* The most packets, and the most bytes, in a batch of packets below 16 bytes. */
#define NARROW_PACKETS 16
#define NARROW_BATCH_BYTES 64
/* The most moments of other slices that a work-item waits for. */
#define LINKED_MAILBOXES 6
/* A narrower band has fewer of them, but below this it reads too little of each pixel. */
#define LEAST_LINKED_BAND_BYTES 128
/* The time for a pixel that is not held, and so is read again, as a multiple of a held one's. */
#define REREAD_COST 3
/* After so many waves the work-groups have drifted apart, and a last one costs less. */
#define MAX_DISTINCT_WAVES 5
/* The most partial moments that a work-item merges, rather than a launch of its own. */
#define DIRECT_PARTIALS INT64_C(4)

/* The first knobs of all GPU variants. */
enum { ITEMS, PACKETS, LOCAL_BATCHES, AHEAD, BAND_BYTES, SPLIT_BATCHES, FOLDED_LINKED };

#define PROGRAM_KNOBS                                                                              \
    PCL_KNOB("items", 256, 128, 512), PCL_NORM_LOADING_KNOBS,                                      \
        PCL_KNOB("band_bytes", 512, 128, 256, 1024)

/* How a work-item loads and keeps its values. */
typedef struct loading {
    int64_t width; /* the channels of one access */
    int64_t packets;
    int64_t local_batches;
    int64_t ahead;
    bool is_view;
    bool is_cropped; /* narrow packets always use the programs for crops, so as to need fewer */
    int64_t fold;    /* so many pixels are whole packets; over 1 if a packet may span pixels */
} loading;

/* The bytes of the widest packets that lie within pixels, or with `folds` within rows. */
static int64_t packet_bytes(const pcl_problem *problem, const pcl_norm_shape *shape, norm_view view,
                            bool folds) {
    const pentacl_layout layout = PENTACL_LAYOUT_CHANNELS_LAST;
    int64_t run = shape->channels * shape->value_bytes;
    if (folds && view.input.pixel == run && view.output.pixel == run) {
        view.input.pixel = view.output.pixel = 0;
        run *= view.width.value;
    }
    return pcl_lowest_bit(run | pcl_norm_view_alignment(problem, PCL_INPUT, layout, &view) |
                          pcl_norm_view_alignment(problem, PCL_OUTPUT, layout, &view));
}

/* Narrow packets need more in flight, and keeping or fetching them would not pay. */
static loading loading_of(const pcl_builder *builder, const pcl_norm_shape *shape, bool folds) {
    norm_view view;
    (void)pcl_norm_view_of(builder->problem, PENTACL_LAYOUT_CHANNELS_LAST, &view);
    const int64_t bytes = packet_bytes(builder->problem, shape, view, folds);
    const int64_t width = bytes / shape->value_bytes;
    const int64_t fold = width / pcl_lowest_bit(shape->channels | width);
    if (bytes < VEC16_BYTES) {
        return (loading){
            width, pcl_min(NARROW_BATCH_BYTES / bytes, NARROW_PACKETS), 0, 0, true, true, fold};
    }
    const bool is_dense = pcl_norm_has_layout(builder->problem, PENTACL_LAYOUT_CHANNELS_LAST);
    return (loading){width,
                     builder->knobs[PACKETS],
                     builder->knobs[LOCAL_BATCHES],
                     builder->knobs[AHEAD],
                     !is_dense || fold > 1,
                     view.rows.value > 1,
                     fold};
}

/* The pixels that one work-item keeps between the passes. */
static int64_t held_pixels(loading load) { return load.packets * (load.local_batches + 1); }

/* The channels of the widest band that so many work-groups hold. */
static int64_t held_band(const pcl_builder *builder, const pcl_norm_shape *shape, loading load,
                         int64_t work_groups) {
    return work_groups * builder->knobs[ITEMS] * held_pixels(load) * load.width / shape->plane;
}

static pentacl_status describe_program(pcl_builder *builder, loading load,
                                       pcl_program_spec *program) {
    const int64_t items = builder->knobs[ITEMS];
    /* Beside the packets that it keeps lie three numbers a channel, and the exchange. */
    const int64_t item_bytes = load.local_batches * load.packets * VEC16_BYTES +
                               (3 * load.width + 3) * (int64_t)sizeof(float);
    if (items * item_bytes > builder->device->local_bytes) {
        return pcl_decline_room(builder, "needs more local memory than the device has");
    }
    *program = (pcl_program_spec){
        .source = "group_norm/pixels.cl",
        .defines = {{"TYPE", builder->problem->tensors[PCL_INPUT].dtype},
                    {"WIDTH", load.width},
                    {"ITEMS", items},
                    {"PACKETS", load.packets},
                    {"LOCAL_BATCHES", load.local_batches},
                    {"AHEAD", load.ahead},
                    {"VIEW", load.is_view},
                    {"CROPPED", load.is_cropped},
                    {PCL_MAX_REGISTERS_NAME,
                     load.local_batches > 0 ? pcl_norm_resident_registers(items) : 0},
                    {"ALL_ACTIVATIONS", pcl_norm_needs_all_activations(builder->problem)}},
    };
    return PENTACL_OK;
}

static int64_t band_columns(loading load, int64_t band_channels) {
    return load.fold * band_channels / load.width;
}

/* Spreads a team of so many work-items, a power of two, across the band. */
static void arrange_team(loading load, int64_t items, norm_pixels_args *args) {
    const int64_t channels = args->band_channels.value;
    const int64_t columns = band_columns(load, channels);
    const int64_t rows = items / columns * load.fold;
    const int64_t cell = pcl_lowest_bit(args->group_channels.value | load.width);
    const int64_t most_sums = pcl_max(pcl_min(items * cell / channels, rows / LEAST_SUM_ROWS), 1);
    args->cell_shift = pcl_divisor(cell).shift;
    args->group_cells = pcl_divisor(args->group_channels.value / cell);
    args->band_cells = pcl_divisor(channels / cell);
    args->columns = pcl_divisor(load.is_view ? channels : columns);
    args->rows = pcl_divisor(rows);
    args->team_shift = pcl_divisor(items).shift;
    args->sum_shift = pcl_divisor(pcl_ceil_pow2(most_sums + 1) / 2).shift;
    args->subgroup_shift = pcl_divisor(items / pcl_ceil_pow2(args->band_groups)).shift;
}

/* Leaves a group's subgroup no more lanes than its sums and its `partials` need, so that fewer
 * warps run those steps. */
static void narrow_subgroups(int64_t partials, norm_pixels_args *args) {
    const int64_t sums = (int64_t)args->group_cells.value << args->sum_shift;
    const int64_t lanes = pcl_ceil_div(pcl_max(sums, partials), LANE_SUMS);
    args->subgroup_shift = (u32)pcl_min(args->subgroup_shift, pcl_divisor(lanes).shift);
}

/* Spreads a work-group across a band of up to `most_channels`, and names its program. */
static pentacl_status arrange_items(pcl_builder *builder, const pcl_norm_shape *shape, loading load,
                                    int64_t most_channels, norm_pixels_args *args,
                                    pcl_program_spec *program) {
    PCL_TRY(pcl_norm_check_channels_last(builder, shape));
    const int64_t items = builder->knobs[ITEMS];
    const int64_t width = load.width;
    const int64_t spanned = items * pcl_min(width, shape->group_channels);
    const int64_t wanted = pcl_min(most_channels, builder->knobs[BAND_BYTES] / shape->value_bytes);
    const int64_t least = width > 1 ? pcl_norm_least_band(shape) : shape->group_channels;
    const int64_t band_channels =
        load.fold > 1 ? shape->channels
                      : pcl_norm_largest_part(shape->channels, least, pcl_min(wanted, spanned));
    if (band_columns(load, band_channels) > items) {
        return pcl_decline(builder, "cannot span so many channels with one work-group");
    }
    *args = pcl_norm_describe_bands(builder->problem, shape, band_channels);
    arrange_team(load, items, args);
    return describe_program(builder, load, program);
}

static pcl_norm_job gpu_job(const pcl_builder *builder, const pcl_program_spec *program) {
    const int64_t items = builder->knobs[ITEMS];
    return (pcl_norm_job){
        .program = program, .items = items, .merge_items = items, .unrolled = true};
}

/* The pixels that a work-group loads at once. */
static int64_t batch_pixels(loading load, const norm_pixels_args *args) {
    return pcl_max(args->rows.value * load.packets, 1);
}

/* The pixels of a slice: whole batches, at least `wanted`, and few enough slices for scratch. */
static int64_t slice_pixels_of(const pcl_norm_shape *shape, loading load,
                               const norm_pixels_args *args, int64_t wanted) {
    const int64_t least = pcl_ceil_div(shape->plane, pcl_max(pcl_norm_max_slices(shape), 1));
    return pcl_round_up(pcl_max(wanted, least), batch_pixels(load, args));
}

/* The smallest team that holds a band, unless a larger one puts more of the device to work. */
static int64_t team_items(const pcl_builder *builder, const pcl_norm_shape *shape, loading load,
                          const norm_pixels_args *args) {
    const int64_t items = builder->knobs[ITEMS];
    const int64_t holding = pcl_ceil_div(shape->plane, held_pixels(load) * load.fold) *
                            band_columns(load, args->band_channels.value);
    const int64_t filling = items * builder->device->compute_units *
                            SHARED_GROUPS_PER_COMPUTE_UNIT / (shape->samples * args->bands.value);
    return pcl_ceil_pow2(pcl_min(pcl_max(pcl_max(holding, args->band_groups), filling), items));
}

static pentacl_status add_whole(pcl_builder *builder, bool folds) {
    const pcl_norm_shape shape = pcl_norm_shape_of(builder->problem);
    const loading load = loading_of(builder, &shape, folds);
    /* A narrower band may fit in the work-group, and with few samples it fills the device. */
    const int64_t fair_share = shape.samples * shape.channels / builder->device->compute_units;
    const int64_t most_channels = pcl_max(pcl_min(held_band(builder, &shape, load, 1), fair_share),
                                          PCL_SECTOR_BYTES / shape.value_bytes);
    norm_pixels_args args = {0};
    pcl_program_spec program;
    PCL_TRY(arrange_items(builder, &shape, load, most_channels, &args, &program));
    if (shape.plane > (int64_t)args.rows.value * MAX_ITEM_PIXELS) {
        return pcl_decline(builder, "cannot take so many pixels in one work-group");
    }
    pcl_norm_job job = gpu_job(builder, &program);
    PCL_TRY(pcl_norm_cut_slices(builder, &shape, shape.plane, &args, &job));
    const int64_t team = team_items(builder, &shape, load, &args);
    arrange_team(load, team, &args);
    narrow_subgroups(1, &args);
    job.work_groups = pcl_ceil_div(job.work_groups, job.items / team);
    return pcl_norm_launch_whole(builder, &job);
}

static pentacl_status build_pixels(pcl_builder *builder) { return add_whole(builder, false); }

const pcl_variant pcl_norm_pixels = {
    .name = "pixels",
    .tune_scope = PCL_FOR_GPUS,
    .build = build_pixels,
    .knobs = {PROGRAM_KNOBS},
};

/* The slices of a band start and end together, so their work-groups run in waves. */
static int64_t count_waves(const pcl_builder *builder, int64_t bands, int64_t slices) {
    const int64_t resident = pcl_norm_resident_groups(builder->device, builder->knobs[ITEMS]);
    return pcl_ceil_div(bands, pcl_max(resident / slices, 1));
}

static int64_t most_linked_slices(const pcl_builder *builder, const pcl_norm_shape *shape) {
    return pcl_clamp(pcl_norm_max_mailboxes(shape), 1, pcl_norm_max_linked_slices(builder->device));
}

/* A last wave that is nearly empty takes as long as a full one, and slices somewhat longer than a
 * work-group holds may save it. A wave's sums and waits take about as long as moving what it holds.
 */
static int64_t count_linked_slices(const pcl_builder *builder, const pcl_norm_shape *shape,
                                   loading load, const norm_pixels_args *args) {
    const int64_t held = pcl_max(args->rows.value * held_pixels(load), 1);
    const int64_t bands = shape->samples * args->bands.value;
    int64_t best = pcl_min(pcl_ceil_div(shape->plane, held), most_linked_slices(builder, shape));
    /* With one batch held, any excess takes as long again. */
    if (load.local_batches == 0 || count_waves(builder, bands, best) > MAX_DISTINCT_WAVES) {
        return best;
    }
    int64_t least_time = INT64_MAX;
    for (int64_t slices = best; shape->plane <= slices * PCL_NORM_LINKED_EXCESS * held; slices--) {
        const int64_t pixels = pcl_ceil_div(shape->plane, slices);
        const int64_t time =
            count_waves(builder, bands, slices) *
            (held + pcl_min(pixels, held) + REREAD_COST * pcl_max(pixels - held, 0));
        if (time < least_time) {
            least_time = time;
            best = slices;
        }
    }
    return best;
}

static int64_t mailboxes_of(const norm_pixels_args *args, int64_t slices) {
    return pcl_ceil_div(slices, INT64_C(1) << args->subgroup_shift);
}

static pentacl_status add_linked(pcl_builder *builder, bool folds) {
    const pcl_norm_shape shape = pcl_norm_shape_of(builder->problem);
    const loading load = loading_of(builder, &shape, folds);
    const int64_t most_slices = pcl_norm_max_linked_slices(builder->device);
    norm_pixels_args args = {0};
    pcl_program_spec program;
    PCL_TRY(arrange_items(builder, &shape, load, held_band(builder, &shape, load, most_slices),
                          &args, &program));
    int64_t slices = count_linked_slices(builder, &shape, load, &args);
    while (mailboxes_of(&args, slices) > LINKED_MAILBOXES / 2 ||
           shape.plane >
               most_linked_slices(builder, &shape) * args.rows.value * held_pixels(load)) {
        const int64_t channels = args.band_channels.value;
        norm_pixels_args narrower = {0};
        const int64_t wanted = pcl_max(channels / 2, LEAST_LINKED_BAND_BYTES / shape.value_bytes);
        PCL_TRY(arrange_items(builder, &shape, load, wanted, &narrower, &program));
        if (narrower.band_channels.value >= channels ||
            narrower.band_channels.value * shape.value_bytes < LEAST_LINKED_BAND_BYTES) {
            break;
        }
        args = narrower;
        slices = count_linked_slices(builder, &shape, load, &args);
    }
    /* Reading a sector of each pixel once is slower than reading whole pixels twice. */
    const int64_t band_bytes = args.band_channels.value * shape.value_bytes;
    if (args.bands.value > 1 && band_bytes <= PCL_SECTOR_BYTES) {
        return pcl_decline(builder, "cannot hold a wide enough band of so many pixels");
    }
    slices = pcl_min(slices, (int64_t)LINKED_MAILBOXES << args.subgroup_shift);
    const int64_t rows = pcl_max(args.rows.value, 1);
    /* Narrow packets come in long batches, of which a part takes as long as the whole. */
    const int64_t grain = load.local_batches == 0 ? batch_pixels(load, &args) : rows;
    const int64_t slice_pixels = pcl_round_up(pcl_ceil_div(shape.plane, slices), grain);
    if (slice_pixels > PCL_NORM_LINKED_EXCESS * rows * held_pixels(load)) {
        return pcl_decline(builder, "cannot take so many pixels at once");
    }
    pcl_norm_job job = gpu_job(builder, &program);
    PCL_TRY(pcl_norm_cut_slices(builder, &shape, slice_pixels, &args, &job));
    narrow_subgroups(args.slices.value, &args);
    return pcl_norm_launch_linked(builder, &job, args.slices.value);
}

static pentacl_status build_pixels_linked(pcl_builder *builder) {
    return add_linked(builder, false);
}

const pcl_variant pcl_norm_pixels_linked = {
    .name = "pixels_linked",
    .tune_scope = PCL_FOR_GPUS,
    .build = build_pixels_linked,
    .knobs = {PROGRAM_KNOBS},
};

static pentacl_status add_split(pcl_builder *builder, bool folds) {
    const pcl_norm_shape whole = pcl_norm_shape_of(builder->problem);
    const loading load = loading_of(builder, &whole, folds);
    const int64_t width = load.width;
    const int64_t spanned = builder->knobs[ITEMS] * width;
    const pcl_norm_shape shape =
        whole.group_channels > spanned ? pcl_norm_in_parts(whole, width, spanned / 2) : whole;
    norm_pixels_args args = {0};
    pcl_program_spec program;
    PCL_TRY(arrange_items(builder, &shape, load, shape.channels, &args, &program));
    const int64_t fair_share = shape.samples * shape.plane * args.bands.value /
                               (builder->device->compute_units * GROUPS_PER_COMPUTE_UNIT);
    const int64_t batch = batch_pixels(load, &args);
    const int64_t wanted = pcl_clamp(fair_share, 1, batch * builder->knobs[SPLIT_BATCHES]);
    pcl_norm_job gather = gpu_job(builder, &program);
    PCL_TRY(pcl_norm_cut_slices(builder, &shape, slice_pixels_of(&shape, load, &args, wanted),
                                &args, &gather));
    const int64_t partials = (int64_t)args.slices.value * args.group_parts;
    if (partials <= DIRECT_PARTIALS << args.subgroup_shift) {
        narrow_subgroups(partials, &args);
        return pcl_norm_launch_sliced(builder, &gather, partials);
    }
    /* Scratch may have forced long slices on the first pass, but not on the second. */
    narrow_subgroups(1, &args);
    norm_pixels_args apply_args = args;
    pcl_norm_job apply = gather;
    PCL_TRY(pcl_norm_cut_slices(builder, &shape, pcl_round_up(wanted, batch), &apply_args, &apply));
    return pcl_norm_launch_merged(builder, &gather, partials, &apply);
}

static pentacl_status build_pixels_split(pcl_builder *builder) { return add_split(builder, false); }

const pcl_variant pcl_norm_pixels_split = {
    .name = "pixels_split",
    .tune_scope = PCL_FOR_GPUS,
    .build = build_pixels_split,
    .knobs = {PROGRAM_KNOBS, PCL_KNOB("batches", 4, 2, 8, 16)},
};

/* One work-group takes a sample if that is small, or if there is no scratch for its slices. */
static pentacl_status build_pixels_folded(pcl_builder *builder) {
    const pcl_norm_shape shape = pcl_norm_shape_of(builder->problem);
    PCL_TRY(pcl_norm_check_channels_last(builder, &shape));
    const loading load = loading_of(builder, &shape, true);
    if (load.fold == 1 || shape.channels > builder->knobs[ITEMS]) {
        return pcl_decline(builder, "is for narrow pixels that are whole packets only together");
    }
    if (held_band(builder, &shape, load, PCL_NORM_LINKED_EXCESS) >= shape.channels ||
        pcl_norm_max_slices(&shape) < 2) {
        return add_whole(builder, true);
    }
    return builder->knobs[FOLDED_LINKED] ? add_linked(builder, true) : add_split(builder, true);
}

const pcl_variant pcl_norm_pixels_folded = {
    .name = "pixels_folded",
    .tune_scope = PCL_FOR_GPUS,
    .build = build_pixels_folded,
    .knobs = {PROGRAM_KNOBS, PCL_KNOB("batches", 4, 2, 8, 16), PCL_KNOB("linked", 0, 1)},
};
