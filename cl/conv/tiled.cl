/* Implicit GEMM in portable OpenCL C, with f32 arithmetic for every type.
 *
 * A work-group computes a tile of outputs for a tile of channels. For a few input channels at a
 * time it stages, in local memory, the input under the tile, with its padding resolved, and the
 * weights. A work-item holds CHANNELS by RUN sums in registers. Its pixels are consecutive, so one
 * row of input, read once, serves every column of the window: a 3x3 window takes 9 vector reads for
 * 192 multiply-adds. The norm's moments are taken from the registers. */
#ifndef INPUT_TYPE
#define INPUT_TYPE TYPE_F32
#define CHANNELS 8      /* of one work-item */
#define RUN 8           /* of one work-item */
#define RUNS 4          /* side by side in a tile */
#define CHANNEL_ITEMS 8 /* work-items that share a run */
#define CHUNK 8         /* input channels staged at once */
#endif

#define TILE_HEIGHT 8
#define TILE_WIDTH (RUNS * RUN)
#define TILE_CHANNELS (CHANNEL_ITEMS * CHANNELS)
#define PIXEL_ITEMS (TILE_HEIGHT * RUNS)
#define ITEMS (PIXEL_ITEMS * CHANNEL_ITEMS)
#define BLOCK_CHANNELS CHANNELS

#include "common/moments.h"
#include "conv/sink.h"
#include "conv/tile.h"

/* Local memory, in float4. Neighbouring work-items read neighbouring rows, so the pitch is odd. */
#define PITCH (CEIL_DIV(SPAN_WIDTH, 4) | 1)
#define PLANE (STAGED_ROWS * PITCH)
#define TAP_VECTORS (WEIGHT_BLOCK / 4)
#define CHANNEL_VECTORS (WINDOW_HEIGHT * WINDOW_WIDTH * TAP_VECTORS)
#define BLOCK_VECTORS (CHUNK * CHANNEL_VECTORS)
#define TILE_BLOCKS CEIL_DIV(TILE_CHANNELS, WEIGHT_BLOCK)
#define STAGED_VECTORS (CHUNK * PLANE + TILE_BLOCKS * BLOCK_VECTORS)
/* Means and squares of each run, in the same memory once the sums are done. */
#define RUN_PITCH (PIXEL_ITEMS + 1)
#define MOMENT_VECTORS CEIL_DIV(TILE_CHANNELS *RUN_PITCH, 2)
#define LOCAL_VECTORS (STAGED_VECTORS > MOMENT_VECTORS ? STAGED_VECTORS : MOMENT_VECTORS)

INLINE void stage_input(__local float *staged, __global const uchar *input, tiled_args args,
                        long first, int2 corner, int channels) {
    for (uint slot = (uint)get_local_id(0); slot < SPAN_HEIGHT * SPAN_WIDTH; slot += ITEMS) {
        const uint row = slot / SPAN_WIDTH;
        const uint column = slot % SPAN_WIDTH;
        const int y = unpad(corner.y + (int)row, args.in_height, args.reflect);
        const int x = unpad(corner.x + (int)column, args.in_width, args.reflect);
        const int readable = y >= 0 && x >= 0 ? channels : 0;
        const long pixel = first + element_at(args.input, 0, 0, y, x);
        float values[CHUNK];
        UNROLL
        for (int c = 0; c < CHUNK; c++) {
            values[c] =
                c < readable ? load_float(input, pixel + c * args.input.c, INPUT_TYPE) : 0.0f;
        }
        UNROLL
        for (int c = 0; c < CHUNK; c++) {
            staged[(c * PLANE + staged_row(row) * PITCH) * 4 + column] = values[c];
        }
    }
}

INLINE void stage_weights(__local float4 *staged, __global const float4 *weights, tiled_args args,
                          int first_block, int first_channel, int channels) {
#pragma unroll 4
    for (uint slot = (uint)get_local_id(0); slot < TILE_BLOCKS * BLOCK_VECTORS; slot += ITEMS) {
        /* Channels past the last repeat its block; their sums are dropped. */
        const long block = min(first_block + (int)(slot / BLOCK_VECTORS), args.weight_blocks - 1);
        const int vector = min((int)(slot % BLOCK_VECTORS), channels * CHANNEL_VECTORS - 1);
        staged[slot] =
            weights[(block * args.in_channels + first_channel) * CHANNEL_VECTORS + vector];
    }
}

INLINE void unpack_vector(float *values, float4 vector) {
    values[0] = vector.x;
    values[1] = vector.y;
    values[2] = vector.z;
    values[3] = vector.w;
}

INLINE void accumulate_row(float *sums, __local const float4 *row, __local const float4 *taps) {
    float pixels[CEIL_DIV(RUN_SPAN, 4) * 4];
    UNROLL
    for (int vector = 0; vector < CEIL_DIV(RUN_SPAN, 4); vector++) {
        unpack_vector(&pixels[4 * vector], row[vector]);
    }
    UNROLL
    for (int column = 0; column < WINDOW_WIDTH; column++) {
        UNROLL
        for (int vector = 0; vector < CHANNELS / 4; vector++) {
            float weights[4];
            unpack_vector(weights, taps[vector / TAP_VECTORS * BLOCK_VECTORS +
                                        column * TAP_VECTORS + vector % TAP_VECTORS]);
            UNROLL
            for (int index = 0; index < 4 * RUN; index++) {
                float *sum = &sums[4 * vector * RUN + index];
                *sum = fma(weights[index / RUN],
                           pixels[index % RUN * STRIDE_X + column * DILATION_X], *sum);
            }
        }
    }
}

/* The outputs of a run that lie inside the plane. */
INLINE int run_length(sink_args args, int2 corner, int run) {
    const int columns = args.width - corner.x - run / TILE_HEIGHT * RUN;
    return corner.y + run % TILE_HEIGHT < args.height ? clamp(columns, 0, RUN) : 0;
}

/* Summing differences from the first value gives a constant run its exact mean. */
INLINE float2 measure_run(const float *sums, int length) {
    float excess = 0.0f;
    UNROLL
    for (int pixel = 1; pixel < RUN; pixel++) {
        excess += pixel < length ? sums[pixel] - sums[0] : 0.0f;
    }
    const float mean = sums[0] + excess / (float)max(length, 1);
    float squares = 0.0f;
    UNROLL
    for (int pixel = 0; pixel < RUN; pixel++) {
        const float deviation = pixel < length ? sums[pixel] - mean : 0.0f;
        squares = fma(deviation, deviation, squares);
    }
    return length > 0 ? (float2)(mean, squares) : 0.0f;
}

/* Chan's rule for all of a channel's runs at once. The first run is never empty. */
INLINE moments merge_runs(__local const float2 *runs, sink_args args, int2 corner) {
    float count = 0.0f;
    float excess = 0.0f;
#pragma unroll 8
    for (int run = 0; run < PIXEL_ITEMS; run++) {
        const float length = (float)run_length(args, corner, run);
        count += length;
        excess = fma(length, runs[run].x - runs[0].x, excess);
    }
    const float mean = runs[0].x + excess / count;
    float squares = 0.0f;
#pragma unroll 8
    for (int run = 0; run < PIXEL_ITEMS; run++) {
        const float deviation = runs[run].x - mean;
        squares += fma((float)run_length(args, corner, run) * deviation, deviation, runs[run].y);
    }
    return make_moments(count, mean, squares);
}

KERNEL(ITEMS)
conv_tiled(INPUT(input), INPUT(weights), INPUT(bias), INPUT(gamma), INPUT(beta), INPUT(residual),
           OUTPUT(target), OUTPUT(partials), OUTPUT(patches), tiled_args args) {
    __local float4 staged[LOCAL_VECTORS];
    __local float4 *staged_weights = staged + CHUNK * PLANE;
    const assignment own = assign_group(args);
    const int2 corner = tile_corner(args, (uint)own.worker);
    const int first_channel = own.channel_tile * TILE_CHANNELS;

    const int item = (int)get_local_id(0);
    const int run = item % PIXEL_ITEMS;
    const int channel = item / PIXEL_ITEMS * CHANNELS;
    __local const float4 *own_rows =
        staged + run % TILE_HEIGHT * PITCH + run / TILE_HEIGHT * (RUN * STRIDE_X / 4);
    __local const float4 *own_taps =
        staged_weights + channel / WEIGHT_BLOCK * BLOCK_VECTORS + channel % WEIGHT_BLOCK / 4;

    float sums[CHANNELS * RUN] = {0.0f};
    int done = 0;
    do {
        const int channels = min(CHUNK, args.in_channels - done);
        stage_input((__local float *)staged, ADDRESS(input), args,
                    element_at(args.input, own.image, done, 0, 0), input_corner(args, corner),
                    channels);
        stage_weights(staged_weights, (__global const float4 *)ADDRESS(weights), args,
                      first_channel / WEIGHT_BLOCK, done, channels);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int c = 0; c < channels; c++) {
#if WINDOW_HEIGHT <= 3
            UNROLL
#else
#pragma unroll 1
#endif
            for (int row = 0; row < WINDOW_HEIGHT; row++) {
                accumulate_row(sums, own_rows + c * PLANE + staged_row(row * DILATION_Y) * PITCH,
                               own_taps + c * CHANNEL_VECTORS + row * WINDOW_WIDTH * TAP_VECTORS);
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        done += CHUNK;
    } while (done < args.in_channels);

    const sink_buffers buffers = {ADDRESS(bias), ADDRESS(gamma), ADDRESS(beta), ADDRESS(residual),
                                  ADDRESS(target)};
    store_block(sums, buffers, args.sink, own.image, first_channel + channel,
                corner.y + run % TILE_HEIGHT, corner.x + run / TILE_HEIGHT * RUN);

#if SINK == SINK_MEASURED
    __local float2 *runs = (__local float2 *)staged;
    const int length = run_length(args.sink, corner, run);
    UNROLL
    for (int index = 0; index < CHANNELS; index++) {
        runs[(channel + index) * RUN_PITCH + run] = measure_run(&sums[index * RUN], length);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < TILE_CHANNELS && first_channel + item < args.sink.channels) {
        const long plane = (long)own.image * args.sink.channels + first_channel + item;
        ((__global moments *)ADDRESS(partials))[plane * args.tiles + own.worker] =
            merge_runs(runs + item * RUN_PITCH, args.sink, corner);
    }
#endif
}
