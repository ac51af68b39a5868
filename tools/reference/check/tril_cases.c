#include "reference/check/writer.h"

typedef struct triangle {
    ref_shape shape;
    int64_t diagonal;
} triangle;

static const triangle triangles[] = {
    /* Empty, and axes of one. */
    {{3, {0, 4, 4}}, 0},
    {{2, {5, 0}}, 1},
    {{2, {1, 1}}, 0},
    {{2, {1, 37}}, 5},
    {{2, {41, 1}}, -7},
    /* Many small matrices. */
    {{3, {7, 13, 15}}, 2},
    {{3, {67, 16, 16}}, -1},
    {{4, {5, 13, 3, 3}}, 0},
    {{3, {33, 5, 8}}, 1},
    {{8, {2, 1, 3, 2, 1, 2, 7, 5}}, -2},
    /* Rows of whole vectors, and odd ones, over several work-groups. */
    {{2, {128, 128}}, 0},
    {{3, {3, 48, 96}}, 17},
    {{2, {131, 67}}, -3},
    {{3, {2, 61, 127}}, 64},
    {{2, {5, 4112}}, 2049},
    {{2, {3, 4099}}, 4095},
    {{2, {1031, 16}}, -520},
    {{2, {272, 272}}, 1},
    /* Diagonals at the corners and beyond. */
    {{2, {19, 32}}, 31},
    {{2, {19, 32}}, 32},
    {{2, {19, 32}}, -18},
    {{2, {19, 32}}, -19},
    {{3, {2, 9, 16}}, INT64_MAX},
    {{3, {2, 9, 16}}, INT64_MIN},
    {{2, {17, 33}}, (INT64_C(1) << 32) + 1},
    {{2, {17, 33}}, -(INT64_C(1) << 32)},
};

static ref_case triangle_case(ref_writer *writer, const char *topic, triangle from) {
    ref_case test = ref_case_begin(writer, topic);
    ref_case_set(&test, REF_INPUT, writer->dtype, from.shape);
    ref_case_set(&test, REF_OUTPUT, writer->dtype, from.shape);
    test.call.tril.diagonal = from.diagonal;
    return test;
}

/* Both triangles, to a new output and in place; and by turns with overlap. */
static void emit_all_forms(ref_writer *writer, const char *topic, triangle from) {
    const ref_layout dense = {{REF_DENSE, false}, {REF_DENSE, false}};
    ref_case test = triangle_case(writer, topic, from);
    enum { UPPER_FIRST, WITHOUT_OVERLAP, OPTIONS };
    const int *drawn = ref_case_draw(writer, &test, (int[OPTIONS]){2, 3}, OPTIONS);
    for (int form = 0; form < 4; form++) {
        test.call.tril.upper = (uint32_t)(form + drawn[UPPER_FIRST]) % 2;
        test.call.options.aliasing =
            form == 1 || form == 2 ? PENTACL_ALIAS_IN_PLACE : PENTACL_ALIAS_NONE;
        if (form < 2)
            ref_emit_layouts(writer, &test);
        else
            ref_emit(writer, &test, dense);
    }
    test.call.options.aliasing = PENTACL_ALIAS_OVERLAP;
    if (!drawn[WITHOUT_OVERLAP])
        ref_emit_layouts(writer, &test);
}

/* The last has runs that are long enough for `lines`. */
static void write_views(ref_writer *writer) {
    static const triangle viewed[] = {{{4, {3, 5, 3, 3}}, 0},     {{4, {2, 3, 16, 16}}, -1},
                                      {{4, {2, 7, 9, 1}}, -4},    {{4, {3, 2, 1, 21}}, 6},
                                      {{5, {2, 2, 3, 7, 13}}, 2}, {{3, {2, 75, 67}}, -3},
                                      {{4, {2, 3, 21, 301}}, 140}};
    for (size_t i = 0; i < 2 * REF_COUNT(viewed); i++) {
        ref_case test = triangle_case(writer, "views", viewed[i / 2]);
        test.call.tril.upper = i % 2;
        ref_emit_views(writer, &test);
        ref_emit(writer, &test, (ref_layout){{REF_SLICED_PLANES, true}, {REF_SLICED_PLANES, true}});
        ref_emit(writer, &test,
                 (ref_layout){{REF_CROPPED_PLANES, false}, {REF_SLICED_PLANES, false}});
    }
    ref_case test = triangle_case(writer, "defaults", (triangle){{2, {1500, 1501}}, 3});
    test.coverage = REF_SAMPLE;
    if (writer->selection->depth == REF_FULL)
        ref_emit(writer, &test, (ref_layout){{REF_PITCHED, false}, {REF_DENSE, false}});
}

static void write_large(ref_writer *writer) {
    const ref_layout dense = {{REF_DENSE, false}, {REF_DENSE, false}};
    ref_case test =
        triangle_case(writer, "over 2^32 elements", (triangle){{2, {65537, 65536}}, -2});
    ref_emit(writer, &test, dense);
    test.perturbations[0] = (ref_perturbation){REF_PERTURB_ALTERNATE, REF_INPUT, 1, 1};
    ref_emit(writer, &test, (ref_layout){{REF_SINGLE, false}, {REF_DENSE, false}});
    test = triangle_case(writer, "over 2^32 elements", (triangle){{3, {4100, 1023, 1025}}, 3});
    ref_emit(writer, &test, dense);
    test.call.options.aliasing = PENTACL_ALIAS_IN_PLACE;
    ref_emit(writer, &test, dense);
}

void ref_write_tril_cases(ref_writer *writer) {
    if (writer->selection->depth == REF_LARGE) {
        write_large(writer);
        return;
    }
    for (size_t i = 0; i < REF_COUNT(triangles); i++)
        emit_all_forms(writer, "shapes", triangles[i]);
    ref_emit_for_defaults(writer,
                          triangle_case(writer, "defaults", (triangle){{2, {1500, 1501}}, 3}));
    for (int i = 0; i < ref_random_case_count(writer); i++) {
        const int64_t rows = ref_random_size(writer, 100);
        const int64_t columns = ref_random_size(writer, 150);
        const int64_t batch = ref_random_size(writer, 1 + 6000 / (50 + rows * columns));
        const int64_t diagonal = ref_random_between(&writer->random, -rows, columns);
        emit_all_forms(writer, "random", (triangle){{3, {batch, rows, columns}}, diagonal});
    }
    write_views(writer);
}
