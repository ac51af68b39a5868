/* Stores a work-item's block of sums, BLOCK_CHANNELS consecutive channels by RUN consecutive pixels
 * of one row, straight from registers: either axis of the block gives whole vectors. */
#ifndef CL_CONV_SINK_H
#define CL_CONV_SINK_H

#include "conv/indexing.h"
#include "conv/terms.h"
#include "conv/vectors.h"

#ifndef SINK
#define SINK SINK_MEASURED
#define TARGET_TYPE TYPE_F32
#define TARGET_CHANNELS_LAST 0
#endif

#define BLOCK_LENGTH (TARGET_CHANNELS_LAST ? BLOCK_CHANNELS : RUN)
#define UNIT_LENGTH (16 / TYPE_BYTES(TARGET_TYPE))
#define STORE_WIDTH (BLOCK_LENGTH < UNIT_LENGTH ? BLOCK_LENGTH : UNIT_LENGTH)

typedef struct sink_buffers {
    __global const uchar *bias, *gamma, *beta, *residual;
    __global uchar *target;
} sink_buffers;

INLINE void complete_block(float *sums, sink_buffers buffers, sink_args args, int c) {
    UNROLL
    for (int channel = 0; channel < BLOCK_CHANNELS; channel++) {
        const plane_terms terms =
            terms_without_norm(buffers.bias, buffers.gamma, buffers.beta, args.affine,
                               min(c + channel, args.channels - 1));
        UNROLL
        for (int pixel = 0; pixel < RUN; pixel++) {
            float *sum = &sums[channel * RUN + pixel];
            *sum = apply_terms(*sum, terms, ACTIVATION_NONE);
        }
    }
    activate_values(sums, BLOCK_CHANNELS * RUN, args.affine.activation);
}

/* `width` values go in one store. */
INLINE void store_pieces(const float *sums, sink_buffers buffers, sink_args args, long first,
                         int channels, int pixels, int width) {
    const bool dense = width > 1;
    const long channel_stride = dense && TARGET_CHANNELS_LAST ? 1 : args.target.c;
    const long pixel_stride = dense && !TARGET_CHANNELS_LAST ? 1 : args.target.x;
    UNROLL
    for (int channel = 0; channel < BLOCK_CHANNELS; channel += TARGET_CHANNELS_LAST ? width : 1) {
        UNROLL
        for (int pixel = 0; pixel < RUN; pixel += TARGET_CHANNELS_LAST ? 1 : width) {
            if (channel < channels && pixel < pixels) {
                const long index = first + channel * channel_stride + pixel * pixel_stride;
                float8 values = gather_values(&sums[channel * RUN + pixel],
                                              TARGET_CHANNELS_LAST ? RUN : 1, width);
                if (SINK == SINK_OUTPUT && args.has_residual) {
                    values += load_values(buffers.residual, index, width, TARGET_TYPE);
                }
                store_values(buffers.target, index, values, width, TARGET_TYPE);
            }
        }
    }
}

INLINE void store_block(float *sums, sink_buffers buffers, sink_args args, int n, int c, int y,
                        int x) {
    if (y >= args.height) {
        return;
    }
    if (SINK == SINK_OUTPUT) {
        complete_block(sums, buffers, args, c);
    }
    const long first = element_at(args.target, n, c, y, x);
    /* Only f32 sums are ever parked without vectors. */
    const bool always_vectors = SINK == SINK_OUTPUT || TARGET_TYPE != TYPE_F32;
    if (always_vectors || args.vectors) {
        store_pieces(sums, buffers, args, first, args.channels - c, args.width - x, STORE_WIDTH);
    } else {
        store_pieces(sums, buffers, args, first, args.channels - c, args.width - x, 1);
    }
}

#endif
