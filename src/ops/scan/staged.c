/* The variants of cl/scan/staged.cl: whole planes, or tiles of a plane, through local memory. */
#include "ops/scan/scan.h"
#include "scan/args.h"

#define SECTOR_BYTES 32
/* Packets that one work-item holds in registers on their way to local memory. */
#define MAX_LOADS 16

enum { KNOB_ITEMS, KNOB_IMAGE_KIB, KNOB_STREAM, KNOB_TILE_BYTES };

typedef struct staging {
    pcl_scan_shape shape;
    int64_t packet;        /* its elements */
    int64_t image_packets; /* that an image in local memory holds */
    bool is_aligned;       /* both tensors start on a packet */
} staging;

static pentacl_status begin_staging(pcl_builder *builder, staging *stage) {
    const pcl_problem *problem = builder->problem;
    const int64_t bytes = pcl_element_bytes(problem);
    const int64_t image_bytes = builder->knobs[KNOB_IMAGE_KIB] * INT64_C(1024);
    const int64_t images = problem->op == PENTACL_OP_CROSS_MERGE ? DIRECTIONS : 1;
    const int64_t bank_rows = image_bytes / (BANK_ROW_BYTES + BANK_GAP_BYTES(bytes));
    *stage = (staging){.shape = pcl_scan_shape_of(problem),
                       .packet = PCL_PACKET_BYTES / bytes,
                       .image_packets = bank_rows * (BANK_ROW_BYTES / PCL_PACKET_BYTES),
                       .is_aligned = pcl_shared_alignment(problem) == PCL_PACKET_BYTES};
    if (!pcl_scan_is_contiguous(problem)) {
        return pcl_decline(builder, "needs a contiguous input and output");
    }
    if (stage->shape.length > INT32_MAX / 2 ||
        stage->shape.batch * stage->shape.channels > INT32_MAX / DIRECTIONS) {
        return pcl_decline(builder, "needs fewer than 2^29 planes, each under 2^30 elements");
    }
    if (images * image_bytes > builder->device->local_bytes) {
        return pcl_decline(builder, "needs more local memory than the device has");
    }
    if (images * pcl_ceil_div(stage->image_packets, builder->knobs[KNOB_ITEMS]) > MAX_LOADS) {
        return pcl_decline(builder, "needs more work-items for images of that size");
    }
    return PENTACL_OK;
}

static scan_staged_args common_args(const pcl_builder *builder, const pcl_scan_shape *shape,
                                    int64_t block_planes) {
    return (scan_staged_args){
        .input_elements = (u64)pcl_tensor_elements(&builder->problem->tensors[PCL_INPUT]),
        .length = pcl_divisor(shape->length),
        .height = pcl_divisor(shape->height),
        .width = pcl_divisor(shape->width),
        .channel_blocks = pcl_divisor(pcl_ceil_div(shape->channels, block_planes)),
        .channels = (u32)shape->channels,
        .block_planes = (u32)block_planes};
}

static pentacl_status add_staged(pcl_builder *builder, const staging *stage,
                                 const scan_staged_args *args) {
    const pcl_problem *problem = builder->problem;
    const bool whole_planes = args->row.length == 0;
    const bool one_by_one =
        problem->op == PENTACL_OP_CROSS_SCAN_1B1 || problem->op == PENTACL_OP_CROSS_MERGE_1B1;
    const int64_t tiles =
        whole_planes ? 1 : (int64_t)args->row.count.value * args->column.count.value;
    const int64_t groups =
        stage->shape.batch * (one_by_one ? DIRECTIONS : 1) * args->channel_blocks.value * tiles;
    const pcl_program_spec program = {"scan/staged.cl",
                                      {{"OPERATOR", problem->op},
                                       {"ELEMENT_BYTES", pcl_element_bytes(problem)},
                                       {"SUM_TYPE", pcl_scan_sum_type(problem)},
                                       {"WHOLE_PLANES", whole_planes},
                                       {"ITEMS", builder->knobs[KNOB_ITEMS]},
                                       {"IMAGE_PACKETS", stage->image_packets},
                                       {"STREAM", builder->knobs[KNOB_STREAM]}}};
    return pcl_add_move(builder, &program, "scan_staged", groups, builder->knobs[KNOB_ITEMS], args,
                        sizeof *args);
}

/* The size that cuts `total` into as few parts as `most` does, but evenly. */
static int64_t even_share(int64_t total, int64_t most) {
    return pcl_ceil_div(total, pcl_ceil_div(total, most));
}

static pentacl_status build_planes(pcl_builder *builder) {
    staging stage;
    PCL_TRY(begin_staging(builder, &stage));
    /* A run may start anywhere in its first packet. */
    const int64_t most = (stage.image_packets - 1) * stage.packet / stage.shape.length;
    if (most == 0) {
        return pcl_decline(builder, "needs a plane that fits its image in local memory");
    }
    const scan_staged_args args =
        common_args(builder, &stage.shape, even_share(stage.shape.channels, most));
    return add_staged(builder, &stage, &args);
}

/* Work-items that read across lines are a packet of lines apart. With the gaps that is 33/8 of the
 * pitch in banks, which must stay clear of the multiples of half the banks. */
static bool crowds_banks(int64_t pitch) { return (pitch * 33 + 4) % 128 <= 8; }

/* Tiles are cut at sectors, or at least packets, from the start of a line of the plane. */
static int64_t cut_unit(const staging *stage, int64_t line) {
    const int64_t sector = stage->packet * (SECTOR_BYTES / PCL_PACKET_BYTES);
    return line % sector == 0 ? sector : stage->packet;
}

/* Cuts the plane's lines of `line` elements into pieces of about `most`. */
static scan_tile_side cut_side(const staging *stage, int64_t line, int64_t most) {
    const int64_t length =
        pcl_min(pcl_round_up(even_share(line, most), cut_unit(stage, line)), line);
    /* Room for a line that starts late in a packet. */
    const int64_t reach =
        length + (stage->is_aligned && line % stage->packet == 0 ? 0 : stage->packet - 1);
    int64_t pitch = pcl_round_up(pcl_max(reach - line % stage->packet, 0), stage->packet) +
                    line % stage->packet;
    pitch += crowds_banks(pitch) ? stage->packet : 0;
    return (scan_tile_side){.count = pcl_divisor(pcl_ceil_div(line, length)),
                            .packets = pcl_divisor(pcl_ceil_div(reach, stage->packet)),
                            .length = (u32)length,
                            .pitch = (u32)pitch};
}

static int64_t lines_that_fit(const staging *stage, const scan_tile_side *side) {
    return pcl_min((stage->image_packets - 1) * stage->packet / side->pitch,
                   stage->image_packets / side->packets.value);
}

static pentacl_status build_tiles(pcl_builder *builder) {
    staging stage;
    PCL_TRY(begin_staging(builder, &stage));
    const pcl_problem *problem = builder->problem;
    const bool stages_columns =
        problem->op == PENTACL_OP_CROSS_MERGE || problem->op == PENTACL_OP_CROSS_MERGE_1B1;
    const int64_t height = stage.shape.height;
    const int64_t unit = cut_unit(&stage, height);

    scan_staged_args args = common_args(builder, &stage.shape, 1);
    args.row = cut_side(&stage, stage.shape.width,
                        builder->knobs[KNOB_TILE_BYTES] / pcl_element_bytes(problem));
    const int64_t rows = pcl_min(lines_that_fit(&stage, &args.row), pcl_round_up(height, unit));
    for (int64_t most = rows / unit * unit; most > 0; most -= unit) {
        args.column = cut_side(&stage, height, most);
        if (!stages_columns || args.row.length <= lines_that_fit(&stage, &args.column)) {
            return add_staged(builder, &stage, &args);
        }
    }
    return pcl_decline(builder, "needs a larger image for tiles of that width");
}

#define STAGED_KNOBS                                                                               \
    PCL_KNOB("items", 256, 128, 512, 64), PCL_KNOB("image_kib", 8, 16, 4, 32),                     \
        PCL_KNOB("stream", 0, 1, 2, 3)

const pcl_variant pcl_scan_planes = {"planes", PCL_FOR_GPUS, build_planes, {STAGED_KNOBS}};

const pcl_variant pcl_scan_tiles = {
    "tiles",
    PCL_FOR_GPUS,
    build_tiles,
    {STAGED_KNOBS, PCL_KNOB("tile_bytes", 128, 256, 64, 512, 1024)}};
