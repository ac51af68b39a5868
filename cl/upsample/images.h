/* Where the elements of a dense output come from: see upsample_images. */
#ifndef CL_UPSAMPLE_IMAGES_H
#define CL_UPSAMPLE_IMAGES_H

#include "common/memory.h"
#include "upsample/args.h"

#ifndef STREAM
#define STREAM 0
#endif

INLINE uint source_of(uint target, upsample_map map, uint input_size) {
    return (uint)fmin(((float)target + map.shift) * map.ratio, (float)(input_size - 1));
}

/* Both count the rows of one image. */
INLINE uint source_y(uint y, const upsample_images *images) {
    return source_of(y, images->rows, images->input_height);
}

/* Both count the rows of all images. */
INLINE uint source_row(uint row, const upsample_images *images) {
    const uint y = split_off(&row, images->output_height);
    return row * images->input_height + source_y(y, images);
}

/* Both count the elements of a row. */
INLINE uint source_column(uint column, const upsample_images *images) {
    const uint channel = split_off(&column, images->channels);
    return source_of(column, images->columns, images->input_width) * images->channels.value +
           channel;
}

INLINE __global const element *input_row(__global const uchar *input, uint row,
                                         const upsample_images *images) {
    return (__global const element *)input + (ulong)row * images->input_row_length;
}

INLINE void put(__global element *address, uint4 words) {
    if (STREAM) {
        store_packet_streaming(address, words);
    } else {
        store_packet(address, words);
    }
}

#endif
