/* Copies the input under a box into local memory, as f32 and with its padding. Pixels whose
 * positions differ by a multiple of the stride form a plane of their own, so that every tap reads
 * consecutive values. The order is: channel, row phase, column phase, row, column. */
#ifndef CL_CONV_CPU_STAGE_H
#define CL_CONV_CPU_STAGE_H

#include "conv/cpu/boxes.h"

/* In floats. */
typedef struct staging {
    int pitch, plane, channel;
} staging;

/* The input's row under one staged row. */
typedef struct source_row {
    __global const uchar *start; /* in the first channel */
    int x;                       /* of the first staged column; negative in the padding */
    int begin, end;              /* the staged columns that are not padding */
    bool exists;
} source_row;

INLINE staging staging_of(const cpu_args *args, box own) {
    const int pitch = own.x.count + args->x.halo;
    const int plane = (own.y.count + args->y.halo) * pitch;
    const staging layout = {pitch, plane, plane * args->y.phases * args->x.phases};
    return layout;
}

/* Where a tap lies along one axis, from the output's own position in the first phase. */
INLINE int tap_offset(cpu_axis axis, int tap, int step, int phase_step) {
    uint position = tap * axis.dilation;
    const int phase = (int)split_off(&position, axis.stride);
    return phase * phase_step + (int)position * step;
}

/* In the order of the weights. */
INLINE void list_taps(const cpu_args *args, staging layout, int offsets[MAX_DEPTH]) {
    int count = 0;
    for (int row = 0; row < args->y.window; row++) {
        const int above = tap_offset(args->y, row, layout.pitch, layout.plane * args->x.phases);
#pragma unroll 1
        for (int column = 0; column < args->x.window; column++) {
            offsets[count++] = above + tap_offset(args->x, column, 1, layout.plane);
        }
    }
#pragma unroll 1
    for (int index = count; index < count * args->chunk; index++) {
        offsets[index] = offsets[index - count] + layout.channel;
    }
}

INLINE int columns_before(const cpu_args *args, int distance, int pitch) {
    return min((int)divide(max(distance, 0) + args->x.stride.value - 1, args->x.stride), pitch);
}

INLINE source_row find_row(const cpu_args *args, __global const uchar *input, int y, int x,
                           int pitch) {
    y = unpad(y, args->y.size, args->reflect);
    source_row row = {input + max(y, 0) * args->input.y * TYPE_BYTES(TYPE), x, 0, 0, y >= 0};
    if (row.exists) {
        row.begin = columns_before(args, -x, pitch);
        row.end = columns_before(args, args->x.size - x, pitch);
    }
    return row;
}

INLINE long source_index(const cpu_args *args, source_row row, int channel, int column) {
    return channel * args->input.c + (row.x + column * (int)args->x.stride.value) * args->input.x;
}

INLINE void stage_columns(const cpu_args *args, source_row row, range channels, int begin, int end,
                          int channel_floats, __local float *staged) {
    for (int column = begin; column < end; column++) {
        const int x =
            unpad(row.x + column * (int)args->x.stride.value, args->x.size, args->reflect);
        const bool inside = row.exists && x >= 0;
        long index = channels.first * args->input.c + x * args->input.x;
#pragma unroll 1
        for (long line = 0; line < channels.count; line++, index += args->input.c) {
            staged[line * channel_floats + column] =
                inside ? load_float(row.start, index, TYPE) : 0.0f;
        }
    }
}

/* Here and below, the last vector overlaps its neighbour instead of being cut. */
INLINE void stage_vectors(const cpu_args *args, source_row row, int channel, long step,
                          __local float *staged) {
    /* The next row or, where there is but one, the next channel. */
    const long ahead = (args->y.size > 1 ? args->input.y : args->input.c) * TYPE_BYTES(TYPE);
#pragma unroll 1
    for (int next = row.begin; next < row.end; next += LANES) {
        const int column = min(next, row.end - LANES);
        __global const uchar *first =
            row.start + source_index(args, row, channel, column) * TYPE_BYTES(TYPE);
        prefetch_line(first + ahead);
        float16 values = load_line(first, 0, step == 2 ? 1 : step, LANES, TYPE);
        if (step == 2) {
            prefetch_line(first + ahead + LINE_BYTES);
            const float16 rest = load_floats(first + (LANES - 1) * TYPE_BYTES(TYPE), TYPE);
            values = (float16)(values.even, rest.odd);
        }
        store_local(staged + column, values);
    }
}

INLINE void stage_squares(const cpu_args *args, source_row row, int channel, int channel_floats,
                          __local float *staged) {
    for (int next = row.begin; next < row.end; next += LANES) {
        const int column = min(next, row.end - LANES);
        float16 square[LANES];
#pragma unroll
        for (int pixel = 0; pixel < LANES; pixel++) {
            const long index = source_index(args, row, channel, column + pixel);
            square[pixel] = load_floats(row.start + index * TYPE_BYTES(TYPE), TYPE);
        }
        transpose_lanes(square);
#pragma unroll
        for (int line = 0; line < LANES; line++) {
            store_local(staged + line * channel_floats + column, square[line]);
        }
    }
}

/* One staged row of each of up to LANES channels. */
INLINE void stage_row(const cpu_args *args, staging layout, source_row row, range channels,
                      __local float *staged) {
    const long step = args->input.x * args->x.stride.value;
    const bool wide = row.end - row.begin >= LANES;
    if (wide && args->input.c == 1 && channels.count == LANES) {
        stage_squares(args, row, channels.first, layout.channel, staged);
    } else if (wide) {
        for (int line = 0; line < channels.count; line++) {
            stage_vectors(args, row, channels.first + line, step, staged + line * layout.channel);
        }
    } else {
        row.end = row.begin;
    }
    stage_columns(args, row, channels, 0, row.begin, layout.channel, staged);
    stage_columns(args, row, channels, row.end, layout.pitch, layout.channel, staged);
}

/* `input` is the first of the channels, in the box's image. */
OUTLINED void stage_chunk(const cpu_args *args, box own, staging layout,
                          __global const uchar *input, int channels, __local float *staged) {
    const int left = own.x.first * (int)args->x.stride.value - args->x.pad;
    for (int next = 0; next < channels; next += LANES) {
        /* Only whole squares are transposed, so their last channels overlap too. */
        const int first = args->input.c == 1 ? clamp(channels - LANES, 0, next) : next;
        const range some = {first, min(LANES, channels - first)};
        for (int line = 0; line < own.y.count + args->y.halo; line++) {
            const int top = (own.y.first + line) * (int)args->y.stride.value - args->y.pad;
            __local float *phase = staged + some.first * layout.channel + line * layout.pitch;
            for (int down = 0; down < args->y.phases; down++) {
                for (int across = 0; across < args->x.phases; across++, phase += layout.plane) {
                    stage_row(args, layout,
                              find_row(args, input, top + down, left + across, layout.pitch), some,
                              phase);
                }
            }
        }
    }
    /* The last vector's spare lanes read this far. */
    store_local(staged + channels * layout.channel, (float16)0.0f);
}

#endif
