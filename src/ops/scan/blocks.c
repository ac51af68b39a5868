/* The variants of cl/scan/spread.cl, merge.cl and staged.cl: whole planes, or tiles, through local
 * memory. */
#include "ops/divisor.h"
#include "ops/scan/shared.h"
#include "scan/args.h"

#define KIB INT64_C(1024)
#define VECTOR_ELEMENTS 4
#define STAGED_STORE_BYTES 8
/* The range of divide_small. */
#define MAX_TILE_PLACES 32768
/* `staged` takes larger images only where they beat tiles. */
#define LARGE_IMAGE_BYTES (16 * KIB)
/* Shorter planes would lose too much to the chunks at their ends. */
#define LEAST_RAGGED_PLANE 128

enum { KNOB_ITEMS, KNOB_IMAGE_KIB, KNOB_DEPTH, KNOB_STREAM, KNOB_STRIP_BYTES };
enum { STAGED_STREAM = KNOB_IMAGE_KIB + 1 };

typedef struct blocking {
    pcl_scan_shape shape;
    int64_t lines, span; /* see scan_block_args */
    int64_t sector;      /* its elements */
    int64_t bank_rows;   /* of an image */
    int64_t capacity;    /* the elements of an image, after its longest lead */
    bool sums;
    bool is_view;
    scan_view view;
} blocking;

static blocking describe_blocking(const pcl_problem *problem, int64_t image_kib) {
    const pcl_scan_shape shape = pcl_scan_shape_of(problem);
    const bool sums = problem->op == PENTACL_OP_CROSS_MERGE;
    const bool undoes = sums || problem->op == PENTACL_OP_CROSS_MERGE_1B1;
    const int64_t bytes = pcl_element_bytes(problem);
    const int64_t cell_bytes = sums ? (int64_t)sizeof(float) : bytes;
    const int64_t bank_rows = image_kib * KIB / (BANK_ROW_BYTES + BANK_GAP_BYTES(cell_bytes));
    blocking blocks = {.shape = shape,
                       .lines = undoes ? shape.width : shape.height,
                       .span = undoes ? shape.height : shape.width,
                       .sector = PCL_SECTOR_BYTES / bytes,
                       .bank_rows = bank_rows,
                       .capacity = bank_rows * BANK_ROW_BYTES / cell_bytes - BANK_ROW_BYTES / bytes,
                       .sums = sums};
    blocks.is_view = !pcl_scan_is_contiguous(problem) && pcl_scan_view_of(problem, &blocks.view);
    return blocks;
}

static pentacl_status check_blocks(pcl_builder *builder, const blocking *blocks,
                                   int64_t local_bytes) {
    const pcl_scan_shape *shape = &blocks->shape;
    if (!blocks->is_view && !pcl_scan_is_contiguous(builder->problem)) {
        return pcl_decline(builder, PCL_SCAN_NEEDS_PLANES);
    }
    if (shape->length > INT32_MAX / 2 || shape->batch * shape->channels > INT32_MAX / DIRECTIONS) {
        return pcl_decline(builder, "needs fewer than 2^29 planes, each under 2^30 elements");
    }
    if ((u64)shape->height * blocks->view.input.row > INT32_MAX) {
        return pcl_decline(builder, "needs planes that span fewer than 2^31 elements");
    }
    if (local_bytes > builder->device->local_bytes) {
        return pcl_decline_room(builder, "needs more local memory than the device has");
    }
    return PENTACL_OK;
}

static pentacl_status begin_blocking(pcl_builder *builder, blocking *blocks) {
    *blocks = describe_blocking(builder->problem, builder->knobs[KNOB_IMAGE_KIB]);
    if (blocks->sums && builder->knobs[KNOB_STREAM]) {
        return pcl_decline(builder, "has no streaming stores for cross_merge");
    }
    const int64_t images = builder->problem->op == PENTACL_OP_CROSS_SCAN ? 2 : 1;
    return check_blocks(builder, blocks, images * builder->knobs[KNOB_IMAGE_KIB] * KIB);
}

/* How a work-item reads neighbouring elements: see CHUNK_ELEMENTS and LOOSE in block.h. */
typedef enum chunking { SINGLE_ELEMENTS, ALIGNED_CHUNKS, LOOSE_CHUNKS } chunking;

static bool holds_chunks(const pcl_problem *problem, pcl_slot slot, scan_strides strides,
                         int64_t sides) {
    return (strides.batch | strides.direction | strides.channel | (u64)sides) % VECTOR_ELEMENTS ==
               0 &&
           VECTOR_ELEMENTS * pcl_element_bytes(problem) <=
               pcl_tensor_alignment(&problem->tensors[slot]);
}

static chunking choose_chunking(const pcl_problem *problem, const blocking *blocks,
                                bool whole_planes) {
    const scan_view *view = &blocks->view;
    const int64_t sides = whole_planes ? blocks->shape.length : blocks->lines | blocks->span;
    const int64_t rows = view->row_gap ? view->row_gap | view->width.value : 0;
    const bool suits_output = holds_chunks(problem, PCL_OUTPUT, view->output, sides);
    if (suits_output && holds_chunks(problem, PCL_INPUT, view->input, rows)) {
        return ALIGNED_CHUNKS;
    }
    const bool has_long_planes =
        blocks->shape.length >= LEAST_RAGGED_PLANE && view->output_gap == 0;
    const bool fits =
        (view->row_gap == 0 || blocks->shape.width >= VECTOR_ELEMENTS) &&
        (whole_planes ? suits_output || has_long_planes : blocks->span >= VECTOR_ELEMENTS);
    /* Otherwise an index for each element costs less time than its bytes do. */
    const bool pays = blocks->sums || (blocks->is_view && pcl_element_bytes(problem) <= 2);
    return fits && pays ? LOOSE_CHUNKS : SINGLE_ELEMENTS;
}

void pcl_scan_name_blocks(const pcl_problem *problem, const char **size, const char **parity) {
    const blocking blocks = describe_blocking(problem, 16);
    const int64_t length = blocks.shape.length;
    const bool is_large = length > blocks.capacity;
    const bool is_small = length <= describe_blocking(problem, 8).capacity;
    *size = is_large ? "large" : is_small ? "plane8k" : "plane16k";
    *parity = choose_chunking(problem, &blocks, !is_large) == ALIGNED_CHUNKS ? "even" : "odd";
}

/* The 1b1 forms differ only in which side is `lines`, and share their programs. */
static int64_t kernel_operator(const pcl_problem *problem) {
    return problem->op == PENTACL_OP_CROSS_MERGE_1B1 ? OPERATOR_SCAN_1B1 : problem->op;
}

static scan_block_args plane_args(const blocking *blocks, int64_t block_planes) {
    return (scan_block_args){.length = pcl_divisor(blocks->shape.length),
                             .span = pcl_divisor(blocks->span),
                             .lines = pcl_divisor(blocks->lines),
                             .channels = (u32)blocks->shape.channels,
                             .channel_blocks =
                                 pcl_divisor(pcl_ceil_div(blocks->shape.channels, block_planes)),
                             .block_planes = (u32)block_planes,
                             .view = blocks->view};
}

static pentacl_status add_blocks(pcl_builder *builder, const blocking *blocks,
                                 const scan_block_args *args, chunking chunks) {
    const pcl_problem *problem = builder->problem;
    const bool whole_planes = args->tile_lines == 0;
    const bool scans = problem->op == PENTACL_OP_CROSS_SCAN;
    const int64_t tiles =
        whole_planes ? 1 : (int64_t)args->tiles_across.value * args->tiles_down.value;
    const int64_t spread_groups = scans ? DIRECTIONS / 2 : DIRECTIONS;
    const int64_t groups = blocks->shape.batch * args->channel_blocks.value * tiles *
                           (blocks->sums ? 1 : spread_groups);
    /* A loose chunk waits in four registers. */
    const int64_t depth = builder->knobs[KNOB_DEPTH] / (chunks == LOOSE_CHUNKS ? 2 : 1);
    const pcl_program_spec program = {
        blocks->sums ? "scan/merge.cl" : "scan/spread.cl",
        {{"OPERATOR", kernel_operator(problem)},
         {"SUM_TYPE", pcl_scan_sum_type(problem)},
         {"ELEMENT_BYTES", pcl_element_bytes(problem)},
         {"VIEW", blocks->is_view},
         {"WHOLE_PLANES", whole_planes},
         {"CHUNK_ELEMENTS", chunks == SINGLE_ELEMENTS ? 1 : VECTOR_ELEMENTS},
         {"LOOSE", chunks == LOOSE_CHUNKS},
         {"ITEMS", builder->knobs[KNOB_ITEMS]},
         {"IMAGE_BANK_ROWS", blocks->bank_rows},
         {"DEPTH", depth},
         {"STREAM", builder->knobs[KNOB_STREAM]}}};
    return pcl_add_move(builder, &program, blocks->sums ? "scan_merge" : "scan_spread", groups,
                        builder->knobs[KNOB_ITEMS], args, sizeof *args);
}

/* Cuts `total` into as few even parts as parts of `most` would, each a multiple of `step` if `most`
 * allows. Returns their size. */
static int64_t even_share(int64_t total, int64_t most, int64_t step) {
    if (total <= most) {
        return total;
    }
    while (step > 1 && step > most) {
        step /= 2;
    }
    return pcl_round_up(pcl_ceil_div(total, pcl_ceil_div(total, most / step * step)), step);
}

static pentacl_status build_planes(pcl_builder *builder) {
    blocking blocks;
    PCL_TRY(begin_blocking(builder, &blocks));
    /* Offsets within a block have 32 bits. */
    const int64_t step =
        pcl_max((int64_t)blocks.view.input.channel, (int64_t)blocks.view.output.channel);
    const int64_t most =
        pcl_min(blocks.capacity / blocks.shape.length, INT32_MAX / pcl_max(step, 1) + 1);
    if (most == 0) {
        return pcl_decline(builder, "needs a plane that fits its image in local memory");
    }
    scan_block_args args = plane_args(&blocks, even_share(blocks.shape.channels, most, 1));
    args.view.output_gap = args.block_planes > 1 ? args.view.output_gap : 0;
    args.tile_span = pcl_divisor(pcl_round_up(blocks.shape.length, VECTOR_ELEMENTS));
    return add_blocks(builder, &blocks, &args, choose_chunking(builder->problem, &blocks, true));
}

/* The most planes that `room` elements hold with their gaps. Long gaps are not worth their reading.
 */
static int64_t count_staged_planes(const blocking *blocks, int64_t room) {
    const scan_view *view = &blocks->view;
    const int64_t length = blocks->shape.length;
    const int64_t extent = length + (blocks->shape.height - 1) * view->row_gap;
    const int64_t step = blocks->is_view ? (int64_t)view->input.channel : length;
    if (extent > pcl_min(room, 2 * length)) {
        return 0;
    }
    const bool is_alone = view->output_gap != 0 || step < extent || step > 2 * length;
    return is_alone ? 1 : (room - extent) / step + 1;
}

/* A scan's directions must lie alike in their stores. */
static bool takes_wide_stores(const pcl_problem *problem) {
    const u64 step = pcl_scan_strides_of(problem, PCL_OUTPUT).direction;
    return problem->op != PENTACL_OP_CROSS_SCAN ||
           step * (u64)pcl_element_bytes(problem) % STAGED_STORE_BYTES == 0;
}

static pentacl_status build_staged(pcl_builder *builder) {
    const pcl_problem *problem = builder->problem;
    const int64_t bytes = pcl_element_bytes(problem);
    const blocking blocks = describe_blocking(problem, builder->knobs[KNOB_IMAGE_KIB]);
    const int64_t image_bytes = builder->knobs[KNOB_IMAGE_KIB] * KIB;
    PCL_TRY(check_blocks(builder, &blocks, (blocks.sums ? DIRECTIONS : 1) * image_bytes));
    if (bytes > (int64_t)sizeof(u32)) {
        return pcl_decline(builder, "needs elements of at most 4 bytes");
    }
    if (builder->knobs[STAGED_STREAM] && !takes_wide_stores(problem)) {
        return pcl_decline(builder, "streams only directions that are a multiple of 8 bytes apart");
    }
    /* Few banks serve a column of such rows, and a lone work-group cannot hide its loads. */
    const int64_t pitch = blocks.shape.width + blocks.view.row_gap;
    if (image_bytes > LARGE_IMAGE_BYTES &&
        (pitch % VECTOR_ELEMENTS == 0 || 2 * image_bytes > builder->device->local_bytes)) {
        return pcl_decline(builder, "takes a large image only if local memory has room for two, "
                                    "and rows are not a multiple of 4 elements apart");
    }
    /* A run may start anywhere in its first packet. */
    const int64_t most = count_staged_planes(
        &blocks, pcl_min((image_bytes - VEC16_BYTES) / bytes, MAX_TILE_PLACES - 1));
    if (most == 0) {
        return pcl_decline(
            builder,
            "needs a plane that fits its image in local memory, with gaps no longer than its rows");
    }
    const scan_block_args args = plane_args(&blocks, even_share(blocks.shape.channels, most, 1));
    const bool one_by_one = kernel_operator(problem) == OPERATOR_SCAN_1B1;
    const pcl_program_spec program = {
        "scan/staged.cl",
        {{"OPERATOR", kernel_operator(problem)},
         {"SUM_TYPE", pcl_scan_sum_type(problem)},
         {"ELEMENT_BYTES", bytes},
         {"VIEW", blocks.is_view},
         {"ITEMS", builder->knobs[KNOB_ITEMS]},
         {"IMAGE_BANK_ROWS", image_bytes / BANK_ROW_BYTES},
         {"STORE_BYTES", takes_wide_stores(problem) ? STAGED_STORE_BYTES : bytes},
         {"STREAM", builder->knobs[STAGED_STREAM]}}};
    const int64_t groups =
        blocks.shape.batch * args.channel_blocks.value * (one_by_one ? DIRECTIONS : 1);
    return pcl_add_move(builder, &program, "scan_staged", groups, builder->knobs[KNOB_ITEMS], &args,
                        sizeof args);
}

/* A tile takes all lines of the input if it can still read strips of strip_bytes from each: its
 * output is then one run. */
static pentacl_status build_tiles(pcl_builder *builder) {
    blocking blocks;
    PCL_TRY(begin_blocking(builder, &blocks));
    const int64_t sector = blocks.sector;
    /* A piece is up to a sector longer than a tile. */
    const int64_t capacity = blocks.capacity - sector;
    const int64_t strip = pcl_min(
        builder->knobs[KNOB_STRIP_BYTES] / pcl_element_bytes(builder->problem), blocks.span);
    const bool takes_all_lines = strip * blocks.lines <= capacity;
    if (!takes_all_lines && capacity / strip < 2 * sector) {
        return pcl_decline(builder, "needs a larger image for strips of that width");
    }
    const int64_t tile_lines = takes_all_lines
                                   ? blocks.lines
                                   : even_share(blocks.lines, capacity / strip - sector, sector);
    /* Each run then lies in the image as it does in its sectors. */
    const int64_t pitch = takes_all_lines ? blocks.lines : tile_lines + blocks.lines % sector;
    chunking chunks = choose_chunking(builder->problem, &blocks, false);
    const int64_t chunk = chunks == SINGLE_ELEMENTS ? 1 : VECTOR_ELEMENTS;
    const int64_t step = blocks.span % sector == 0 ? sector : chunk;
    const int64_t tile_span = even_share(blocks.span, capacity / pitch, step);
    const int64_t across = pcl_ceil_div(blocks.span, tile_span);
    const int64_t down = pcl_ceil_div(blocks.lines, tile_lines);

    scan_block_args args = plane_args(&blocks, 1);
    args.tile_lines = (u32)tile_lines;
    args.tiles_across = pcl_divisor(across);
    args.tiles_down = pcl_divisor(down);
    args.pitch = pcl_divisor(pitch);
    args.piece_length = (u32)pcl_round_up(pcl_ceil_div(blocks.shape.length, across * down), sector);
    const int64_t whole_chunks = pcl_round_up(tile_span, chunk);
    const int64_t last_piece = blocks.shape.length % args.piece_length;
    if (chunks == LOOSE_CHUNKS &&
        (whole_chunks * tile_lines > MAX_TILE_PLACES || (last_piece > 0 && last_piece < chunk))) {
        chunks = SINGLE_ELEMENTS;
    }
    args.tile_span = pcl_divisor(chunks == LOOSE_CHUNKS ? whole_chunks : tile_span);
    return add_blocks(builder, &blocks, &args, chunks);
}

#define BLOCK_KNOBS                                                                                \
    PCL_KNOB("items", 256, 128, 512, 64), PCL_KNOB("image_kib", 16, 8, 4, 32),                     \
        PCL_KNOB("depth", 4, 8, 2, 16), PCL_KNOB("stream", 0, 1)

const pcl_variant pcl_scan_planes = {
    .name = "planes", .tune_scope = PCL_FOR_GPUS, .build = build_planes, .knobs = {BLOCK_KNOBS}};

const pcl_variant pcl_scan_staged = {.name = "staged",
                                     .tune_scope = PCL_FOR_GPUS,
                                     .build = build_staged,
                                     .knobs = {PCL_KNOB("items", 256, 128, 512),
                                               PCL_KNOB("image_kib", 8, 4, 16, 64),
                                               PCL_KNOB("stream", 0, 1)}};

const pcl_variant pcl_scan_tiles = {
    .name = "tiles",
    .tune_scope = PCL_FOR_GPUS,
    .build = build_tiles,
    .knobs = {BLOCK_KNOBS, PCL_KNOB("strip_bytes", 32, 64, 128, 256)}};
