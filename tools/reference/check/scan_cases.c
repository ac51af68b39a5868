#include "reference/check/writer.h"

#include <math.h>

typedef struct scan_size {
    int64_t batch, channels, height, width;
} scan_size;

static const scan_size sizes[] = {
    /* Empty, and axes of one. */
    {0, 3, 4, 4},
    {2, 3, 0, 5},
    {1, 1, 1, 1},
    {2, 3, 1, 17},
    {1, 5, 13, 1},
    {1, 1, 2, 3},
    /* Small and ragged. */
    {1, 2, 11, 19},
    /* Many small planes, the last work-group partly filled. */
    {3, 5, 7, 7},
    {2, 40, 7, 7},
    {1, 24, 14, 14},
    {3, 131, 2, 2},
    {2, 64, 5, 3},
    {1, 96, 9, 8},
    /* Rows of whole vectors. */
    {2, 3, 16, 32},
    {1, 8, 28, 28},
    {1, 2, 56, 56},
    {2, 16, 8, 24},
    /* Several tiles with ragged edges. */
    {1, 2, 57, 61},
    {1, 1, 72, 136},
    {1, 1, 131, 67},
    {1, 1, 3, 1031},
    {1, 1, 1032, 8},
    {1, 1, 144, 160},
    /* Too many lines for one tile, each way. */
    {1, 1, 263, 67},
    {1, 1, 67, 263},
    {1, 1, 268, 68},
    {1, 1, 68, 268},
    /* Just within and past 2^15 elements, the range of the kernels' short divisions. */
    {1, 2, 180, 181},
    {1, 1, 244, 251},
};

static ref_case scan_case(ref_writer *writer, const char *topic, scan_size size) {
    const pentacl_op op = writer->selection->op;
    const int64_t length = size.height * size.width;
    const ref_shape planes = {4, {size.batch, size.channels, size.height, size.width}};
    const ref_shape four_planes = {5, {size.batch, 4, size.channels, size.height, size.width}};
    const ref_shape sequence = {3, {size.batch, size.channels, length}};
    const ref_shape four_sequences = {4, {size.batch, 4, size.channels, length}};
    ref_case test = ref_case_begin(writer, topic);
    ref_case_set(&test, REF_INPUT, writer->dtype,
                 op == PENTACL_OP_CROSS_SCAN ? planes : four_planes);
    ref_case_set(&test, REF_OUTPUT, writer->dtype,
                 op == PENTACL_OP_CROSS_MERGE ? sequence : four_sequences);
    return test;
}

static void write_hard_merges(ref_writer *writer) {
    const scan_size size = {2, 8, 16, 24};
    ref_case test = scan_case(writer, "partial sums past the range of f16", size);
    test.perturbations[0] = (ref_perturbation){REF_PERTURB_RESCALE, REF_INPUT, 12000, 0};
    ref_emit_fast_layouts(writer, &test);

    test = scan_case(writer, "NaN and infinity", size);
    test.perturbations[0] = (ref_perturbation){REF_PERTURB_PLANT, REF_INPUT, NAN, 0.37};
    test.perturbations[1] = (ref_perturbation){REF_PERTURB_PLANT, REF_INPUT, INFINITY, 0};
    test.perturbations[2] = (ref_perturbation){REF_PERTURB_PLANT, REF_INPUT, -INFINITY, 1};
    ref_emit_fast_layouts(writer, &test);
}

/* On a CPU, a square crop needs no tile, and the last has too many lines for one. */
static void write_views(ref_writer *writer) {
    static const scan_size viewed[] = {
        {2, 40, 7, 7},  {3, 5, 12, 16},  {2, 3, 11, 19},  {2, 24, 9, 8},  {2, 3, 13, 1},
        {2, 2, 57, 61}, {2, 2, 72, 136}, {1, 2, 263, 67}, {2, 3, 19, 19}, {1, 1, 560, 63}};
    for (size_t i = 0; i < REF_COUNT(viewed); i++) {
        const ref_case test = scan_case(writer, "views", viewed[i]);
        ref_emit_views(writer, &test);
        ref_emit(writer, &test, (ref_layout){{REF_PITCHED, false}, {REF_PITCHED, false}});
    }
}

/* Planar views have programs of their own. */
static bool is_rare(const ref_writer *writer, const ref_call *call, ref_layout layout) {
    const pentacl_tensor_desc *input = &call->tensors[REF_INPUT];
    const bool is_planar =
        input->strides[input->rank - 1] == 1 || input->shape[input->rank - 1] == 1;
    return is_planar && ref_is_view(layout) && !ref_checks_views(writer);
}

/* So have the input's cropped rows, on a CPU too. */
static bool is_cheap(const ref_writer *writer, const ref_call *call) {
    const pentacl_tensor_desc *input = &call->tensors[REF_INPUT];
    const int32_t last = input->rank - 1;
    return input->strides[last] != 1 || input->strides[last - 1] <= input->shape[last] ||
           ref_checks_views(writer);
}

void ref_write_scan_cases(ref_writer *writer) {
    writer->is_cheap = is_cheap;
    writer->is_rare = is_rare;
    if (writer->selection->depth == REF_LARGE) {
        const ref_case test =
            scan_case(writer, "over 2^32 elements", (scan_size){93, 192, 200, 304});
        ref_emit_fast_layouts(writer, &test);
        return;
    }
    for (size_t i = 0; i < REF_COUNT(sizes); i++) {
        const ref_case test = scan_case(writer, "shapes", sizes[i]);
        ref_emit_layouts(writer, &test);
    }
    if (writer->selection->op == PENTACL_OP_CROSS_SCAN)
        ref_emit_for_defaults(writer, scan_case(writer, "defaults", (scan_size){1, 32, 180, 181}));
    if (writer->selection->op == PENTACL_OP_CROSS_MERGE)
        write_hard_merges(writer);
    for (int i = 0; i < ref_random_case_count(writer); i++) {
        scan_size size;
        size.height = ref_random_size(writer, 70);
        size.width = ref_random_size(writer, 70);
        size.batch = ref_random_size(writer, 2);
        size.channels = ref_random_size(writer, 1 + 2000 / (20 + size.height * size.width));
        const ref_case test = scan_case(writer, "random", size);
        ref_emit_layouts(writer, &test);
    }
    write_views(writer);
}
