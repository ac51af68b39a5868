/* Copies an input that 16-byte loads cannot read (odd sizes, offsets or strides) into one that they
 * can. A work-item gathers one unit; its neighbours' loads share the cache lines. */
#ifndef CL_CONV_ALIGN_H
#define CL_CONV_ALIGN_H

#include "common/divide.h"
#include "conv/indexing.h"

INLINE uint load_bits(__global const uchar *line, align_args args, int position) {
    const int source = unpad(position - args.lead, args.inner_size, args.reflect);
    if (source < 0) {
        return 0;
    }
    return args.element_bytes == 4 ? ((__global const uint *)line)[source * args.strides[3]]
                                   : ((__global const ushort *)line)[source * args.strides[3]];
}

INLINE uint load_word(__global const uchar *line, align_args args, int word) {
    if (args.element_bytes == 4) {
        return load_bits(line, args, word);
    }
    return load_bits(line, args, 2 * word) | load_bits(line, args, 2 * word + 1) << 16;
}

KERNEL(ALIGN_ITEMS) conv_align(INPUT(input), OUTPUT(aligned), align_args args) {
    const uint unit = (uint)get_global_id(0);
    if (unit >= args.units) {
        return;
    }
    uint rest = unit;
    const int word = 4 * (int)split_off(&rest, args.sizes[2]);
    long start = split_off(&rest, args.sizes[1]) * args.strides[2];
    start += split_off(&rest, args.sizes[0]) * args.strides[1];
    start += rest * args.strides[0];
    __global const uchar *line = ADDRESS(input) + start * args.element_bytes;
    ((__global uint4 *)ADDRESS(aligned))[unit] =
        (uint4)(load_word(line, args, word), load_word(line, args, word + 1),
                load_word(line, args, word + 2), load_word(line, args, word + 3));
}

#endif
