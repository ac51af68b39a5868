/* One output's sum, straight from the definition, for any shape, strides and weight format. */
#ifndef CL_CONV_ONE_SUM_H
#define CL_CONV_ONE_SUM_H

#include "conv/indexing.h"
#include "conv/weights.h"

INLINE float one_sum(__global const uchar *input, int type, __global const uchar *weights,
                     conv_source source, long n, long c, long y, long x) {
    const conv_shape shape = source.shape;
    const long first = c / shape.group_outputs * shape.group_inputs;
    float sum = 0.0f;
    for (long row = 0; row < shape.window_height; row++) {
        const long in_y = unpad_wide(y * shape.stride_y + row * shape.dilation_y - shape.pad_top,
                                     shape.in_height, shape.reflect);
        for (long column = 0; column < shape.window_width; column++) {
            const long in_x =
                unpad_wide(x * shape.stride_x + column * shape.dilation_x - shape.pad_left,
                           shape.in_width, shape.reflect);
            const bool inside = in_y >= 0 && in_x >= 0;
            const long pixel = element_at(source.input, n, first, in_y, in_x);
            for (long in = 0; in < shape.group_inputs; in++) {
                /* Padding is multiplied too: zero times an infinite weight is NaN. */
                const float value =
                    inside ? load_float(input, pixel + in * source.input.c, type) : 0.0f;
                const long at = weight_index(source.weights, shape, c, in, row, column);
                sum = fma(value, load_float(weights, at, source.weights.type), sum);
            }
        }
    }
    return sum;
}

#endif
