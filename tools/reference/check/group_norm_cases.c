#include "reference/check/writer.h"

#include <math.h>

typedef struct grouping {
    ref_shape shape;
    int64_t groups;
} grouping;

static const grouping groupings[] = {
    /* Empty, axes of one, and ranks from 2 to 8. */
    {{4, {0, 4, 3, 3}}, 2},
    {{3, {2, 4, 0}}, 2},
    {{2, {1, 1}}, 1},
    {{2, {5, 96}}, 3},
    {{3, {1, 6, 1}}, 2},
    {{3, {3, 7, 13}}, 7},
    {{4, {1, 6, 13, 17}}, 2},
    {{5, {2, 8, 3, 4, 8}}, 1},
    {{8, {2, 6, 2, 1, 3, 1, 2, 3}}, 3},
    /* Many small groups, with 1 to 40 channels each. */
    {{4, {3, 64, 4, 4}}, 32},
    {{4, {2, 320, 4, 8}}, 32},
    {{4, {1, 160, 8, 8}}, 4},
    {{4, {2, 48, 7, 7}}, 48},
    {{4, {1, 21, 17, 39}}, 21},
    {{4, {37, 24, 3, 5}}, 8},
    {{4, {1, 2064, 2, 4}}, 6},
    {{3, {2, 4160, 3}}, 2},
    /* So many small samples that several share a work-group, and the last has some to spare. */
    {{4, {7001, 8, 3, 5}}, 2},
    {{4, {203, 24, 12, 7}}, 3},
    {{4, {301, 40, 2, 3}}, 40},
    {{4, {1601, 6, 4, 6}}, 3},
    /* Groups that fill a work-group, and groups that need several. */
    {{4, {2, 16, 32, 32}}, 4},
    {{4, {1, 9, 57, 61}}, 3},
    {{4, {1, 8, 64, 72}}, 1},
    {{3, {1, 1, 39989}}, 1},
    {{4, {1, 20, 64, 64}}, 2},
    {{4, {2, 32, 48, 40}}, 2},
    {{4, {1, 3, 251, 257}}, 1},
};

static const grouping groupings_for_defaults[] = {
    {{4, {4, 128, 96, 96}}, 32},   {{4, {1, 4096, 8, 8}}, 1},  {{4, {1, 30, 400, 400}}, 10},
    {{4, {40, 128, 27, 31}}, 128}, {{4, {48, 64, 40, 37}}, 8},
};

typedef struct hard_case {
    const char *topic;
    pentacl_dtype dtype; /* PENTACL_DTYPE_NONE: any */
    ref_perturbation perturbations[2];
} hard_case;

static const hard_case hard_cases[] = {
    {"mean 1e4, deviation 1", PENTACL_F32, {{REF_PERTURB_RESCALE, REF_INPUT, 0.8, 1e4}}},
    {"constant groups", PENTACL_DTYPE_NONE, {{REF_PERTURB_RESCALE, REF_INPUT, 0, 1234.567}}},
    {"an outlier first", PENTACL_DTYPE_NONE, {{REF_PERTURB_PLANT, REF_INPUT, 3e4, 0}}},
    {"values near 6e4", PENTACL_F16, {{REF_PERTURB_RESCALE, REF_INPUT, 600, 6e4}}},
    {"values near 1e15", PENTACL_BF16, {{REF_PERTURB_RESCALE, REF_INPUT, 1e15, 0}}},
    {"variance below eps", PENTACL_DTYPE_NONE, {{REF_PERTURB_RESCALE, REF_INPUT, 1e-3, 0}}},
    {"NaN and infinity",
     PENTACL_DTYPE_NONE,
     {{REF_PERTURB_PLANT, REF_INPUT, NAN, 0.4}, {REF_PERTURB_PLANT, REF_INPUT, INFINITY, 1}}},
};

static const grouping hard_sizes[] = {{{4, {2, 16, 4, 8}}, 4},   {{4, {1, 6, 29, 31}}, 3},
                                      {{4, {1, 16, 64, 96}}, 4}, {{4, {2, 21, 5, 7}}, 7},
                                      {{4, {2, 9, 4, 6}}, 3},    {{4, {211, 8, 3, 4}}, 2},
                                      {{4, {1, 32, 40, 36}}, 2}};

static ref_case plain_case(ref_writer *writer, const char *topic, grouping from) {
    ref_case test = ref_case_begin(writer, topic);
    ref_case_set(&test, REF_INPUT, writer->dtype, from.shape);
    ref_case_set(&test, REF_OUTPUT, writer->dtype, from.shape);
    test.call.group_norm.groups = from.groups;
    return test;
}

enum { GAMMA, BETA, ACTIVATION, LARGE_EPS, IN_PLACE, OPTIONS };

static ref_case case_with_options(ref_writer *writer, const char *topic, grouping from) {
    static const int value_counts[OPTIONS] = {[GAMMA] = REF_VECTOR_FORMS,
                                              [BETA] = REF_VECTOR_FORMS,
                                              [ACTIVATION] = 3,
                                              [LARGE_EPS] = 2,
                                              [IN_PLACE] = 2};
    ref_case test = plain_case(writer, topic, from);
    const int *drawn = ref_case_draw(writer, &test, value_counts, OPTIONS);
    ref_case_set_vector(&test, REF_GAMMA, drawn[GAMMA]);
    ref_case_set_vector(&test, REF_BETA, drawn[BETA]);
    test.call.group_norm.activation = (pentacl_activation)drawn[ACTIVATION];
    if (drawn[LARGE_EPS])
        test.call.group_norm.eps = 0.25;
    return test;
}

static void emit_both_forms(ref_writer *writer, const char *topic, grouping from) {
    ref_case test = case_with_options(writer, topic, from);
    const bool in_place_first = test.drawn.values[IN_PLACE];
    test.call.options.aliasing = in_place_first ? PENTACL_ALIAS_IN_PLACE : PENTACL_ALIAS_NONE;
    ref_emit_layouts(writer, &test);
    test.call.options.aliasing = in_place_first ? PENTACL_ALIAS_NONE : PENTACL_ALIAS_IN_PLACE;
    ref_emit_fast_layouts(writer, &test);
}

static bool suits(const ref_writer *writer, const hard_case *hard) {
    return hard->dtype == PENTACL_DTYPE_NONE || hard->dtype == writer->dtype;
}

static void make_hard(const hard_case *hard, ref_case *test) {
    /* A large eps would hide a wrong variance. */
    test->call.group_norm.eps = ref_call_defaults(test->call.op).group_norm.eps;
    test->drawn.count = 0;
    test->perturbations[0] = hard->perturbations[0];
    test->perturbations[1] = hard->perturbations[1];
}

static void write_hard(ref_writer *writer, const hard_case *hard, grouping size) {
    if (!suits(writer, hard))
        return;
    ref_case test = case_with_options(writer, hard->topic, size);
    make_hard(hard, &test);
    ref_emit_fast_layouts(writer, &test);
}

/* The planes are no whole number of packets, so one packet holds two channels. */
static void write_activations(ref_writer *writer) {
    const ref_case layer = plain_case(writer, "activations", (grouping){{4, {2, 24, 9, 11}}, 3});
    ref_write_activation_cases(writer, &layer);
}

static void write_narrow_parameters(ref_writer *writer) {
    for (pentacl_dtype dtype = PENTACL_F16; dtype <= PENTACL_BF16 && writer->dtype == PENTACL_F32;
         dtype++) {
        ref_case test = plain_case(writer, "16-bit parameters", (grouping){{4, {2, 24, 9, 11}}, 3});
        ref_case_set_vector(&test, REF_GAMMA, REF_VECTOR_OF_F32);
        ref_case_set_vector(&test, REF_BETA, REF_VECTOR_OF_F32);
        ref_case_narrow_parameters(&test, dtype);
        ref_emit_fast_layouts(writer, &test);
    }
}

static void write_tiny_eps(ref_writer *writer, grouping from) {
    ref_case test = case_with_options(writer, "constant groups, eps below f32's range", from);
    test.call.group_norm.eps = 1e-50;
    test.perturbations[0] = (ref_perturbation){REF_PERTURB_RESCALE, REF_INPUT, 0, 1234.567};
    ref_emit_fast_layouts(writer, &test);
}

/* The mean is far from the zeros that fill a packet's unused lanes. */
static void write_views(ref_writer *writer) {
    static const grouping sizes[] = {{{4, {2, 16, 8, 16}}, 4},  {{4, {3, 6, 13, 17}}, 2},
                                     {{4, {2, 40, 7, 7}}, 40},  {{4, {2, 12, 5, 1}}, 3},
                                     {{4, {1, 8, 57, 161}}, 1}, {{4, {2, 32, 48, 40}}, 2},
                                     {{4, {2, 4160, 2, 3}}, 1}, {{5, {2, 8, 1, 4, 9}}, 2},
                                     {{2, {5, 96}}, 1},         {{4, {131, 16, 3, 5}}, 4}};
    for (size_t i = 0; i < REF_COUNT(sizes); i++) {
        ref_case test = case_with_options(writer, "views", sizes[i]);
        if (test.drawn.values[IN_PLACE])
            test.call.options.aliasing = PENTACL_ALIAS_IN_PLACE;
        const double mean = writer->dtype == PENTACL_F32 ? 1e4 : 30;
        test.perturbations[0] = (ref_perturbation){REF_PERTURB_RESCALE, REF_INPUT, 0.8, mean};
        ref_emit_views(writer, &test);
    }
}

/* Channel slices that keep a planar tensor's alignment, with groups that do not. */
static void write_aligned_slices(ref_writer *writer) {
    static const grouping sizes[] = {{{4, {3, 24, 7, 9}}, 8}, {{4, {2, 8, 72, 81}}, 2}};
    for (size_t i = 0; i < REF_COUNT(sizes); i++) {
        const ref_case test = case_with_options(writer, "views", sizes[i]);
        ref_emit(writer, &test, (ref_layout){{REF_SLICED_PLANES, false}, {REF_DENSE, false}});
        ref_emit(writer, &test, (ref_layout){{REF_DENSE, false}, {REF_SLICED_PLANES, false}});
    }
}

/* Rows of one work-item, of several, and of a whole work-group. */
static void write_layer_norms(ref_writer *writer) {
    static const ref_shape shapes[] = {{2, {700, 8}},  {2, {77, 96}},  {4, {35, 40, 1, 1}},
                                       {2, {9, 776}},  {2, {3, 4096}}, {2, {1, 192}},
                                       {2, {150, 24}}, {2, {5, 1032}}};
    for (size_t i = 0; i < REF_COUNT(shapes) + REF_COUNT(hard_cases); i++) {
        const hard_case *hard = i < REF_COUNT(shapes) ? NULL : &hard_cases[i - REF_COUNT(shapes)];
        if (hard && !suits(writer, hard))
            continue;
        const grouping rows = {shapes[i % REF_COUNT(shapes)], 1};
        ref_case test = case_with_options(writer, "layer norm", rows);
        test.meant_for = "rows";
        if (test.drawn.values[IN_PLACE])
            test.call.options.aliasing = PENTACL_ALIAS_IN_PLACE;
        if (hard)
            make_hard(hard, &test);
        ref_emit(writer, &test, (ref_layout){{REF_DENSE, false}, {REF_DENSE, false}});
        if (i == 1)
            ref_emit_views(writer, &test);
    }
}

/* Planes and pixels that are not whole packets: a few tiles of small groups with a ragged end, and
 * samples of one slice and of several. */
static void write_ragged(ref_writer *writer) {
    static const grouping sizes[] = {{{4, {5, 411, 3, 3}}, 411}, {{4, {3, 93, 5, 5}}, 31},
                                     {{4, {7, 9, 9, 13}}, 9},    {{4, {3, 3, 8, 9}}, 1},
                                     {{4, {2, 15, 4, 6}}, 5},    {{4, {2, 7, 48, 50}}, 7},
                                     {{4, {1, 255, 8, 17}}, 3},  {{4, {2, 33, 36, 44}}, 11}};
    for (size_t i = 0; i < REF_COUNT(sizes); i++)
        emit_both_forms(writer, "ragged", sizes[i]);
    for (int64_t channels = 6; channels <= 12; channels += 6) {
        ref_case test =
            case_with_options(writer, "ragged", (grouping){{4, {2, channels, 9, 13}}, 2});
        test.meant_for = ref_checks_views(writer) ? "pixels" : NULL;
        ref_emit_fast_layouts(writer, &test);
        ref_emit_views(writer, &test);
    }
    ref_case layer = plain_case(writer, "activations", (grouping){{4, {3, 9, 3, 5}}, 3});
    ref_write_activation_cases(writer, &layer);
    layer = plain_case(writer, "activations", (grouping){{4, {1, 5, 16, 17}}, 5});
    ref_write_activation_cases(writer, &layer);
}

static void write_long_group(ref_writer *writer) {
    ref_case test = plain_case(writer, "a group of 2^24", (grouping){{4, {1, 16, 1024, 1024}}, 1});
    test.perturbations[0] = (ref_perturbation){REF_PERTURB_RESCALE, REF_INPUT, 1, 3};
    test.coverage = REF_SAMPLE;
    ref_emit_fast_layouts(writer, &test);
}

static void write_large(ref_writer *writer) {
    ref_case test =
        case_with_options(writer, "over 2^32 elements", (grouping){{4, {129, 128, 512, 512}}, 32});
    ref_emit_fast_layouts(writer, &test);
    test = plain_case(writer, "a group of 2^26", (grouping){{4, {1, 1, 8192, 8192}}, 1});
    test.call.tensors[REF_INPUT].dtype = test.call.tensors[REF_OUTPUT].dtype = PENTACL_F32;
    test.perturbations[0] = (ref_perturbation){REF_PERTURB_ALTERNATE, REF_INPUT, 0, 1};
    ref_emit(writer, &test, (ref_layout){{REF_DENSE, false}, {REF_DENSE, false}});
}

static grouping random_grouping(ref_writer *writer) {
    const int64_t batch = ref_random_size(writer, 3);
    const int64_t groups = ref_random_size(writer, 8);
    const int64_t channels = groups * ref_random_size(writer, 12);
    const int64_t width = ref_random_size(writer, 40);
    const int64_t height = ref_random_size(writer, 1 + 12000 / (channels * width + 100));
    return (grouping){{4, {batch, channels, height, width}}, groups};
}

/* Views, and planes or pixels that are not whole packets, have programs of their own. */
static bool is_rare(const ref_writer *writer, const ref_call *call, ref_layout layout) {
    const pentacl_tensor_desc *input = &call->tensors[REF_INPUT];
    const int64_t channels = input->shape[1];
    const int64_t packet = 16 / (int64_t)pentacl_dtype_size(input->dtype);
    int64_t plane = 1;
    for (int axis = 2; axis < input->rank; axis++)
        plane *= input->shape[axis];
    const bool is_dense = !ref_is_view(layout) && !layout.input.misaligned &&
                          !layout.output.misaligned && channels > 1 && plane > 1;
    const bool has_pixels = layout.input.order == REF_CHANNELS_LAST;
    if (is_dense && (has_pixels ? channels % packet == 0 : plane >= packet))
        return false;
    if (writer->dtype_index > 0 || call->group_norm.activation > PENTACL_ACTIVATION_SILU)
        return true;
    /* write_ragged has the packets between a single value and 16 bytes. */
    if (input->strides[1] == 1 && channels % 2 == 0 && channels % packet != 0)
        return true;
    return !ref_checks_views(writer) && !(is_dense && has_pixels);
}

void ref_write_group_norm_cases(ref_writer *writer) {
    writer->is_rare = is_rare;
    const ref_depth depth = writer->selection->depth;
    if (depth == REF_LARGE) {
        write_large(writer);
        return;
    }
    for (size_t i = 0; i < REF_COUNT(groupings); i++)
        emit_both_forms(writer, "shapes", groupings[i]);
    for (size_t i = 0; i < REF_COUNT(hard_cases); i++)
        for (size_t j = 0; j < REF_COUNT(hard_sizes); j++)
            write_hard(writer, &hard_cases[i], hard_sizes[j]);
    if (writer->dtype == PENTACL_F32 || depth == REF_FULL)
        write_long_group(writer);
    for (size_t i = 0; i < REF_COUNT(groupings_for_defaults); i++)
        ref_emit_for_defaults(writer, plain_case(writer, "defaults", groupings_for_defaults[i]));
    for (int i = 0; i < ref_random_case_count(writer); i++)
        emit_both_forms(writer, "random", random_grouping(writer));
    write_activations(writer);
    write_narrow_parameters(writer);
    write_tiny_eps(writer, (grouping){{4, {2, 6, 13, 17}}, 2});
    write_tiny_eps(writer, (grouping){{4, {1, 24, 57, 61}}, 2});
    write_views(writer);
    write_aligned_slices(writer);
    write_layer_norms(writer);
    write_ragged(writer);
}
