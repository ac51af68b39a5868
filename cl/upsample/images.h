/* Where the elements of a dense output come from: see upsample_images. */
#ifndef CL_UPSAMPLE_IMAGES_H
#define CL_UPSAMPLE_IMAGES_H

#include "common/memory.h"
#include "upsample/args.h"

#ifndef STREAM
#define STREAM 0
#endif
/* Each element of a row appears exactly twice, so one load serves two lanes. */
#ifndef DOUBLED
#define DOUBLED 0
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
    return pinned((__global const element *)input + (ulong)row * images->input_row_length);
}

/* The elements before the first whole store of `lanes` and after the last, one for each of the
 * first items.
 */
INLINE void copy_ends(__global const uchar *input, __global element *output, uint head, uint lanes,
                      const upsample_images *images) {
    const uint length = images->output_row_length.value;
    const uint tail = (images->output_rows * length - head) % lanes;
    const uint item = get_global_id(0);
    if (item < head + tail) {
        const uint row = item < head ? 0 : images->output_rows - 1;
        const uint column = item < head ? item : length - 1 - (item - head);
        output[(ulong)row * length + column] =
            input_row(input, source_row(row, images), images)[source_column(column, images)];
    }
}

INLINE void put(__global element *address, uint4 words) {
    if (STREAM) {
        store_packet_streaming(address, words);
    } else {
        store_packet(address, words);
    }
}

#endif
