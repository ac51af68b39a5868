/* The pass from parked sums to the output: normalise, activate, add the residual.
 *
 * A work-item takes a 16-byte vector of the output, or one element where that is not aligned, at
 * REPEATS neighbouring rows (planar) or pixels (channels-last), which share their terms. The grid
 * runs from the bottom of the image up, where the sums were written last and are still cached. */
#include "common/divide.h"
#include "conv/one_sum.h"
#include "conv/terms.h"
#include "conv/vectors.h"

#ifndef INPUT_TYPE
#define INPUT_TYPE TYPE_F16
#endif
#ifndef PARKED_TYPE
#define PARKED_TYPE TYPE_CENTRED
#endif
#ifndef OUTPUT_TYPE
#define OUTPUT_TYPE TYPE_F16
#endif
#ifndef CHANNELS_LAST
#define CHANNELS_LAST 0
#endif

#define REPEATS FINISH_REPEATS(CHANNELS_LAST)

typedef struct finish_buffers {
    __global const uchar *parked, *input, *weights, *residual;
    __global const float2 *patches; /* mean, step */
    __global const plane_terms *terms;
    __global uchar *output;
} finish_buffers;

typedef struct position {
    int n, c, y, x;
} position;

INLINE long element_of(tensor_strides strides, position at) {
    return element_at(strides, at.n, at.c, at.y, at.x);
}

INLINE position locate(finish_args args, uint index, int width) {
    uint rest = args.work_items - 1 - index;
    /* Neighbouring work-items still ascend in memory. */
    const int inner = (int)(args.inner.value - 1 - split_off(&rest, args.inner)) * width;
    const int middle = (int)(args.middle.value - 1 - split_off(&rest, args.middle));
    const int n = (int)split_off(&rest, args.images);
    const position planar = {n, middle, (int)rest * REPEATS, inner};
    const position channels_last = {n, inner, (int)rest, middle * REPEATS};
    return CHANNELS_LAST ? channels_last : planar;
}

INLINE position advance(position at, int repeats, int elements) {
    at.c += CHANNELS_LAST ? elements : 0;
    at.y += CHANNELS_LAST ? 0 : repeats;
    at.x += CHANNELS_LAST ? repeats : elements;
    return at;
}

INLINE bool inside(finish_args args, position at) {
    return CHANNELS_LAST ? at.x < (int)args.source.shape.out_width
                         : at.y < (int)args.source.shape.out_height;
}

INLINE plane_terms terms_of_sums(finish_buffers buffers, finish_args args, position at) {
    const int channels = (int)args.source.shape.out_channels;
    return CHANNELS_LAST
               ? buffers
                     .terms[at.n * (long)DEALT_CHANNELS(channels) + dealt_channel(at.c, channels)]
               : buffers.terms[at.n * (long)channels + at.c];
}

/* The terms that apply to the parked value itself. */
INLINE plane_terms terms_of_parked(finish_buffers buffers, finish_args args, position at) {
    plane_terms terms = terms_of_sums(buffers, args, at);
    if (PARKED_TYPE == TYPE_CENTRED) {
        const int c =
            args.dealt_patches ? dealt_channel(at.c, (int)args.source.shape.out_channels) : at.c;
        const float2 patch =
            buffers.patches[element_at(args.patches, at.n, c, at.y >> 1, at.x >> args.patch_shift)];
        terms.shift = fma(patch.x - terms.centre, terms.gain, terms.shift);
        terms.gain *= patch.y;
        terms.centre = 0.0f;
    }
    return terms;
}

INLINE bool too_coarse(finish_args args, float gain) {
    return PARKED_TYPE == TYPE_CENTRED && fabs(gain) > args.coarse_step;
}

/* A patch that holds much of its plane's variance, such as a hot pixel on a flat picture, has steps
 * too coarse for the tolerance. Its sums are computed again. */
INLINE void finish_coarse(finish_buffers buffers, finish_args args, position first, int width) {
#pragma unroll 1
    for (int index = 0; index < REPEATS * width; index++) {
        const position at = advance(first, index / width, index % width);
        if (!inside(args, at)) {
            return;
        }
        plane_terms terms = terms_of_parked(buffers, args, at);
        float value = load_values(buffers.parked, element_of(args.parked, at), 1, PARKED_TYPE).s0;
        if (too_coarse(args, terms.gain)) {
            terms = terms_of_sums(buffers, args, at);
            value = one_sum(buffers.input, INPUT_TYPE, buffers.weights, args.source, at.n, at.c,
                            at.y, at.x);
        }
        const float added = load_optional(buffers.residual, element_of(args.residual, at),
                                          args.residual_type, 0.0f);
        store_float(buffers.output, element_of(args.output, at),
                    apply_terms(value, terms, args.activation) + added, OUTPUT_TYPE);
    }
}

/* Beside a vector of the output, the residual is such a vector or one broadcast value. */
INLINE float8 load_residual(finish_buffers buffers, finish_args args, position at, int width) {
    const long index = element_of(args.residual, at);
    if (width == 1 || (CHANNELS_LAST ? args.residual.c : args.residual.x) == 0) {
        return load_float(buffers.residual, index, args.residual_type);
    }
    return args.residual_type == TYPE_F32 ? load_values(buffers.residual, index, width, TYPE_F32)
                                          : load_values(buffers.residual, index, width, INPUT_TYPE);
}

INLINE void finish(finish_buffers buffers, finish_args args, int width) {
    if (get_global_id(0) >= args.work_items) {
        return;
    }
    const position first = locate(args, (uint)get_global_id(0), width);
    /* Rows past the edge read the first again, so that no load waits behind a branch. */
    float8 values[REPEATS];
#pragma unroll
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        const position at = advance(first, repeat, 0);
        values[repeat] =
            load_values(buffers.parked, element_of(args.parked, inside(args, at) ? at : first),
                        width, PARKED_TYPE);
    }

    /* One set for each element of a vector of channels, or for each pair of rows. */
    const int sets = CHANNELS_LAST ? width : REPEATS / 2;
    plane_terms terms[8];
    bool coarse = false;
#pragma unroll
    for (int index = 0; index < 8; index++) {
        const int set = index % sets;
        const position at = CHANNELS_LAST ? advance(first, 0, set) : advance(first, 2 * set, 0);
        terms[set] = terms_of_parked(buffers, args, inside(args, at) ? at : first);
        coarse |= too_coarse(args, terms[set].gain);
    }
    if (coarse) {
        finish_coarse(buffers, args, first, width);
        return;
    }

#pragma unroll
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        const position at = advance(first, repeat, 0);
        if (inside(args, at)) {
            const float8 v = values[repeat];
            float results[8] = {v.s0, v.s1, v.s2, v.s3, v.s4, v.s5, v.s6, v.s7};
#pragma unroll
            for (int element = 0; element < 8; element++) {
                const plane_terms own = terms[CHANNELS_LAST ? element % width : repeat / 2];
                results[element] = fma(results[element] - own.centre, own.gain, own.shift);
            }
            activate_eight(results, args.activation);
            float8 result = gather_values(results, 1, width);
            if (args.residual_type != TYPE_NONE) {
                result += load_residual(buffers, args, at, width);
            }
            store_values(buffers.output, element_of(args.output, at), result, width, OUTPUT_TYPE);
        }
    }
}

#define FINISH_KERNEL(name, width)                                                                 \
    KERNEL(FINISH_ITEMS)                                                                           \
    name(INPUT(parked), INPUT(input), INPUT(weights), INPUT(residual), INPUT(patches),             \
         INPUT(terms), OUTPUT(output), finish_args args) {                                         \
        const finish_buffers buffers = {ADDRESS(parked),                                           \
                                        ADDRESS(input),                                            \
                                        ADDRESS(weights),                                          \
                                        ADDRESS(residual),                                         \
                                        (__global const float2 *)ADDRESS(patches),                 \
                                        (__global const plane_terms *)ADDRESS(terms),              \
                                        ADDRESS(output)};                                          \
        finish(buffers, args, width);                                                              \
    }

FINISH_KERNEL(conv_finish_vectors, 16 / TYPE_BYTES(OUTPUT_TYPE))
FINISH_KERNEL(conv_finish_elements, 1)
