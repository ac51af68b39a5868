#include "reference/check/writer.h"

typedef struct resize {
    int64_t input[4];
    int64_t size[2];
    double scale[2];
} resize;

static const resize resizes[] = {
    /* Empty, and axes of one. */
    {{0, 3, 4, 4}, {8, 8}, {0, 0}},
    {{2, 3, 4, 4}, {0, 8}, {0, 0}},
    {{1, 1, 1, 1}, {1, 1}, {0, 0}},
    {{2, 3, 1, 1}, {5, 37}, {0, 0}},
    {{1, 2, 9, 11}, {1, 1}, {0, 0}},
    /* Whole factors, on rows of whole vectors and on odd ones. */
    {{2, 16, 8, 16}, {16, 32}, {0, 0}},
    {{1, 3, 17, 48}, {34, 96}, {2, 2}},
    {{1, 32, 5, 7}, {10, 14}, {0, 0}},
    {{1, 8, 20, 20}, {40, 40}, {0, 0}},
    {{1, 2, 25, 38}, {100, 152}, {0, 0}},
    {{2, 5, 6, 16}, {18, 48}, {0, 0}},
    {{1, 4, 3, 32}, {9, 256}, {0, 0}},
    {{1, 1, 3, 2064}, {6, 4128}, {0, 0}},
    /* Fractions, shrinking, and one axis kept. */
    {{1, 3, 31, 47}, {73, 101}, {0, 0}},
    {{2, 24, 7, 9}, {12, 16}, {0, 0}},
    {{1, 2, 64, 96}, {32, 48}, {0, 0}},
    {{1, 3, 53, 211}, {17, 5}, {0, 0}},
    {{2, 3, 13, 16}, {13, 32}, {0, 0}},
    {{1, 64, 6, 8}, {15, 8}, {0, 0}},
    {{2, 75, 3, 4}, {5, 9}, {0, 0}},
    /* Many images, which end inside a word. */
    {{3, 23, 3, 7}, {7, 17}, {0, 0}},
    {{67, 3, 2, 3}, {5, 7}, {0, 0}},
    /* Where f32 rounding parts from the exact quotient. */
    {{1, 2, 2, 2}, {41, 41}, {0, 0}},
    {{1, 1, 14, 26}, {46, 22}, {0, 0}},
    {{1, 1, 2, 1021}, {3, 8209}, {0, 0}},
    /* A scale that is not the ratio of the sizes. */
    {{1, 8, 4, 2}, {8, 6}, {2.05, 3.15}},
    {{1, 4, 16, 32}, {32, 64}, {2.06, 2.03}},
    {{1, 3, 16, 16}, {16, 40}, {1.05, 1.5}},
    {{1, 2, 11, 16}, {22, 32}, {0, 0.7}},
};

static ref_case resize_case(ref_writer *writer, const char *topic, resize from) {
    const int64_t *input = from.input;
    ref_case test = ref_case_begin(writer, topic);
    ref_case_set(&test, REF_INPUT, writer->dtype,
                 (ref_shape){4, {input[0], input[1], input[2], input[3]}});
    ref_case_set(&test, REF_OUTPUT, writer->dtype,
                 (ref_shape){4, {input[0], input[1], from.size[0], from.size[1]}});
    test.call.upsample.scale[0] = from.scale[0];
    test.call.upsample.scale[1] = from.scale[1];
    return test;
}

static void emit_both_modes(ref_writer *writer, const char *topic, resize from) {
    ref_case test = resize_case(writer, topic, from);
    const bool exact_first = ref_random_choice(writer, 2);
    test.call.upsample.mode = exact_first ? PENTACL_UPSAMPLE_EXACT : PENTACL_UPSAMPLE_FLOOR;
    ref_emit_layouts(writer, &test);
    test.call.upsample.mode = exact_first ? PENTACL_UPSAMPLE_FLOOR : PENTACL_UPSAMPLE_EXACT;
    ref_emit_fast_layouts(writer, &test);
}

static resize random_resize(ref_writer *writer) {
    resize from = {.input = {ref_random_size(writer, 2)}};
    const int64_t factor = ref_random_choice(writer, 5);
    for (int axis = 0; axis < 2; axis++) {
        const int64_t size = ref_random_size(writer, 32);
        from.input[2 + axis] = size;
        from.size[axis] = factor < 2 ? ref_random_size(writer, 90) : factor * size;
        if (factor == 1)
            from.scale[axis] = ((double)from.size[axis] + 0.6) / (double)size;
    }
    from.input[1] = ref_random_size(writer, 1 + 8000 / (100 + from.size[0] * from.size[1]));
    return from;
}

static void write_large(ref_writer *writer) {
    ref_case test = resize_case(writer, "over 2^32 elements",
                                (resize){{17, 256, 512, 512}, {1024, 1024}, {0, 0}});
    ref_emit_fast_layouts(writer, &test);
    test = resize_case(writer, "one pixel to over 2^31",
                       (resize){{1, 2, 1, 1}, {32769, 65536}, {0, 0}});
    test.perturbations[0] = (ref_perturbation){REF_PERTURB_ALTERNATE, REF_INPUT, 7, 9};
    ref_emit_fast_layouts(writer, &test);
}

static bool is_rare(const ref_writer *writer, const ref_call *call, ref_layout layout) {
    (void)call;
    return ref_is_view(layout) && !ref_checks_views(writer);
}

void ref_write_upsample_cases(ref_writer *writer) {
    writer->is_rare = is_rare;
    if (writer->selection->depth == REF_LARGE) {
        write_large(writer);
        return;
    }
    for (size_t i = 0; i < REF_COUNT(resizes); i++)
        emit_both_modes(writer, "shapes", resizes[i]);
    ref_emit_for_defaults(
        writer, resize_case(writer, "defaults", (resize){{1, 32, 256, 256}, {512, 512}, {0, 0}}));
    ref_emit_for_defaults(
        writer, resize_case(writer, "defaults", (resize){{1, 20, 171, 138}, {513, 414}, {0, 0}}));
    for (int i = 0; i < ref_random_case_count(writer); i++)
        emit_both_modes(writer, "random", random_resize(writer));
    for (size_t i = 3; i < REF_COUNT(resizes); i += 2) {
        const ref_case test = resize_case(writer, "views", resizes[i]);
        ref_emit_views(writer, &test);
    }
    /* Doubled rows that are not whole packets, so that pairs may or may not be aligned. */
    for (int64_t width = 9; width < 15; width++) {
        const ref_case test =
            resize_case(writer, "views", (resize){{3, 4, 5, width}, {9, 2 * width}, {0, 0}});
        ref_emit_views(writer, &test);
    }
}
