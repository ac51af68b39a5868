#include "reference/verify.h"
#include "reference/oracle.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define WINDOW_BYTES (1 << 18)
#define SAMPLE_PARTS 16
#define SAMPLE_MULTIPLY_ADDS 4e8
#define STRETCHES 4
#define STRETCH_LENGTH 1024

/* The output under test: all of it on the host, or a window that follows the reads. */
typedef struct comparison {
    ref_oracle oracle;
    const ref_instance *instance; /* NULL if the window holds everything */
    ref_tensor window;
    int64_t window_start;
    int64_t window_end;
    ref_verdict *verdict;
} comparison;

static pentacl_status move_window(comparison *state, int64_t offset) {
    const ref_tensor *window = &state->window;
    const pentacl_operand output = state->instance->args.output;
    const uint64_t size = pentacl_dtype_size(window->desc.dtype);
    const int64_t left = ref_desc_extent(&window->desc) - offset;
    const int64_t count = left < window->period ? left : window->period;
    state->window_start = offset;
    state->window_end = offset + count;
    return ref_forward(pentacl_buffer_read(state->instance->queue, output.buffer,
                                           output.offset + (uint64_t)offset * size, window->data,
                                           (uint64_t)count * size));
}

static double rounded_to(pentacl_dtype dtype, double value) {
    uint64_t element = 0;
    ref_element_store(dtype, &element, value);
    return ref_element_load(dtype, &element);
}

/* As a share of the bound; more than 1 is wrong. */
static double error_of(pentacl_dtype dtype, const void *element, ref_expected expected) {
    if (expected.exact)
        return ref_element_bits(dtype, element) == expected.bits ? 0 : INFINITY;
    const double got = ref_element_load(dtype, element);
    if (isnan(got) || isnan(expected.value))
        return isnan(got) && isnan(expected.value) ? 0 : INFINITY;
    if (isinf(expected.value))
        return got == expected.value ? 0 : INFINITY;
    /* A finite value past the type's range rounds to infinity. */
    if (isinf(got))
        return rounded_to(dtype, expected.value + copysign(expected.bound, got)) == got ? 0
                                                                                        : INFINITY;
    return fabs(got - expected.value) / expected.bound;
}

static void describe_wrong(comparison *state, int64_t index, const void *element,
                           ref_expected expected) {
    const pentacl_tensor_desc *desc = &state->window.desc;
    char place[PENTACL_MAX_RANK * 21] = "";
    size_t used = 0;
    int64_t inner = ref_desc_count(desc);
    for (int axis = 0; axis < desc->rank; axis++) {
        inner /= desc->shape[axis];
        used += (size_t)snprintf(place + used, sizeof place - used, "%s%" PRId64, axis ? "," : "",
                                 index / inner % desc->shape[axis]);
    }
    char *text = state->verdict->first_wrong;
    if (expected.exact)
        (void)snprintf(text, REF_MESSAGE_SIZE,
                       "output[%s] has the bits 0x%" PRIx64 ", not 0x%" PRIx64, place,
                       ref_element_bits(desc->dtype, element), expected.bits);
    else
        (void)snprintf(text, REF_MESSAGE_SIZE, "output[%s] is %.9g, not %.9g within %.3g", place,
                       ref_element_load(desc->dtype, element), expected.value, expected.bound);
}

static pentacl_status compare_stretch(comparison *state, int64_t start, int64_t length) {
    const pentacl_tensor_desc *desc = &state->window.desc;
    ref_verdict *verdict = state->verdict;
    for (int64_t index = start; index < start + length; index++) {
        const int64_t offset = ref_desc_offset(desc, index);
        if (state->instance && (offset < state->window_start || offset >= state->window_end))
            REF_TRY(move_window(state, offset));
        const void *element = ref_tensor_at(&state->window, offset - state->window_start);
        const ref_expected expected = state->oracle.expect(&state->oracle, index);
        const double error = error_of(desc->dtype, element, expected);
        if (error <= 1)
            verdict->worst_error = fmax(verdict->worst_error, error);
        else if (verdict->wrong++ == 0)
            describe_wrong(state, index, element, expected);
    }
    verdict->compared += length;
    return PENTACL_OK;
}

/* The n-th of `picks` rising places below `count`: the first, the last, and uneven steps between,
 * which do not fall in step with tiles. */
static int64_t pick(int64_t n, int64_t picks, int64_t count) {
    if (n == 0 || picks == count)
        return n;
    if (n == picks - 1)
        return count - 1;
    ref_random random = {(uint64_t)n};
    const int64_t share = (count - 2) / (picks - 2);
    return 1 + (n - 1) * share + ref_random_between(&random, 0, share - 1);
}

static pentacl_status compare_part(comparison *state, int64_t part, ref_coverage coverage) {
    const int64_t size = state->oracle.part_size;
    if (state->oracle.select)
        state->oracle.select(&state->oracle, part);
    if (coverage == REF_WHOLE || size <= (int64_t)STRETCHES * STRETCH_LENGTH)
        return compare_stretch(state, part * size, size);
    for (int64_t n = 0; n < STRETCHES; n++)
        REF_TRY(compare_stretch(state, part * size + pick(n, STRETCHES, size - STRETCH_LENGTH + 1),
                                STRETCH_LENGTH));
    return PENTACL_OK;
}

static pentacl_status compare_parts(comparison *state, ref_coverage coverage) {
    const int64_t count = state->oracle.part_count;
    const double affordable = SAMPLE_MULTIPLY_ADDS / (state->oracle.part_cost + 1);
    int64_t picks = (int64_t)fmin(fmax(affordable, 2), SAMPLE_PARTS);
    if (coverage == REF_WHOLE || picks > count)
        picks = count;
    for (int64_t n = 0; n < picks; n++)
        REF_TRY(compare_part(state, pick(n, picks, count), coverage));
    return PENTACL_OK;
}

static pentacl_status compare(comparison *state, const ref_call *call, const ref_inputs *inputs,
                              ref_coverage coverage) {
    *state->verdict = (ref_verdict){0};
    REF_TRY(ref_oracle_create(call, inputs, &state->oracle));
    const pentacl_status status = compare_parts(state, coverage);
    ref_oracle_destroy(&state->oracle);
    return status;
}

pentacl_status ref_verify_tensor(const ref_call *call, const ref_inputs *inputs,
                                 const ref_tensor *output, ref_verdict *verdict) {
    comparison state = {.window = *output, .verdict = verdict};
    return compare(&state, call, inputs, REF_WHOLE);
}

pentacl_status ref_verify(const ref_instance *instance, ref_coverage coverage,
                          ref_verdict *verdict) {
    const pentacl_tensor_desc *output = &instance->call.tensors[REF_OUTPUT];
    comparison state = {.instance = coverage == REF_SAMPLE ? instance : NULL, .verdict = verdict};
    if (coverage == REF_SAMPLE)
        REF_TRY(ref_tensor_create_periodic(
            output, WINDOW_BYTES / (int64_t)pentacl_dtype_size(output->dtype), &state.window));
    else
        REF_TRY(ref_instance_download(instance, &state.window));
    const pentacl_status status = compare(&state, &instance->call, instance->inputs, coverage);
    ref_tensor_destroy(&state.window);
    return status;
}
