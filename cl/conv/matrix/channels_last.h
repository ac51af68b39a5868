/* Staging a channels-last input, with its padding resolved pixel by pixel, and reading matrix
 * operands from it. */
#ifndef CL_CONV_MATRIX_CHANNELS_LAST_H
#define CL_CONV_MATRIX_CHANNELS_LAST_H

#define PIXEL_UNITS (2 * SLICES)
#define RUN_PIXELS (RUN * STRIDE_X)
/* One load reads four runs of two rows. A spare unit after each run, and a pitch of four times an
 * odd number, keep those eight on different banks. */
#define PIXEL_AT(column) ((column)*PIXEL_UNITS + (column) / RUN_PIXELS)
#define PITCH ((PIXEL_AT(SPAN_WIDTH) + 3) / 8 * 8 + 4)
#define INPUT_UNITS (STAGED_ROWS * PITCH)
#define SLOTS (SPAN_HEIGHT * SPAN_WIDTH * PIXEL_UNITS)

INLINE void stage_input(__local uint4 *staged, __global const uchar *image, tiled_args args,
                        int2 corner, int chunk) {
    const uint item = (uint)get_local_id(0);
    const int c = (chunk * PIXEL_UNITS + (int)(item % PIXEL_UNITS)) * UNIT_ELEMENTS;
    __global const uint4 *channels = (__global const uint4 *)(image + (long)c * ELEMENT_BYTES);
    /* The host has checked that an image's units can be counted in 32 bits. */
    const int row_units = (int)(args.input.y / UNIT_ELEMENTS);
    const int pixel_units = (int)(args.input.x / UNIT_ELEMENTS);
#pragma unroll 6
    for (uint round = 0; round < CEIL_DIV(SLOTS, ITEMS); round++) {
        const uint pixel = round * (ITEMS / PIXEL_UNITS) + item / PIXEL_UNITS;
        if (pixel < SPAN_HEIGHT * SPAN_WIDTH) {
            const uint row = pixel / SPAN_WIDTH;
            const uint column = pixel % SPAN_WIDTH;
            const int y = unpad(corner.y + (int)row, args.in_height, args.reflect);
            const int x = unpad(corner.x + (int)column, args.in_width, args.reflect);
            const bool present = (y | x) >= 0 && c < args.in_channels;
            copy_start(staged + staged_row(row) * PITCH + PIXEL_AT(column) + item % PIXEL_UNITS,
                       channels + (present ? y * row_units + x * pixel_units : 0), present);
        }
    }
}

INLINE void complete_input(__local uint4 *staged, tiled_args args, int2 corner) {}

/* The offset of the row that this lane names in a load: one half of a step, at one of two
 * neighbouring pixels. */
INLINE int operand_origin(int tile_row) {
    const int lane = (int)get_local_id(0) % LANES;
    return (tile_row + lane % 2) * PITCH + PIXEL_AT(lane % 8 / 2 * RUN_PIXELS) + lane / 8 % 2;
}

INLINE void load_operands(__local matrix_unit *unit, uint *low, uint *high,
                          __local const uint4 *origin, tiled_args args, int slice, int row) {
    __local const uint4 *line = origin + staged_row(row * DILATION_Y) * PITCH + 2 * slice;
    __local const uint4 *pair = line + (int)get_local_id(0) % LANES / 16 * PIXEL_UNITS;
    MATRIX_UNROLL
    for (int pixel = 0; pixel < RUN_SPAN; pixel += 2) {
        const uint4 words =
            matrix_load(unit, (pixel + 1 < RUN_SPAN ? pair : line) + PIXEL_AT(pixel));
        low[pixel] = matrix_operand(words.x);
        high[pixel] = matrix_operand(words.y);
        low[pixel + 1] = matrix_operand(words.z);
        high[pixel + 1] = matrix_operand(words.w);
    }
}

#endif
