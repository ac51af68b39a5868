/* The arguments of the scan kernels. Sizes and strides count elements. */
#ifndef CL_SCAN_ARGS_H
#define CL_SCAN_ARGS_H

#include "common/wide_divide.h"

/* The values of pentacl_op. */
#define OPERATOR_SCAN 0
#define OPERATOR_MERGE 1
#define OPERATOR_SCAN_1B1 2
#define OPERATOR_MERGE_1B1 3

#define DIRECTIONS 4

/* A staged image has a gap after each of these, so that its columns spread over the banks. */
#define BANK_ROW_BYTES 128
#define BANK_GAP_BYTES(element_bytes) ((element_bytes) > 4 ? (element_bytes) : 4)

typedef struct scan_strides {
    u64 batch;
    u64 direction; /* 0 for a tensor without that axis */
    u64 channel;
    u64 row; /* unused for the output */
    u64 column;
} scan_strides;

typedef struct scan_strided_args {
    u64 count;          /* of items of work */
    u64 pixel_elements; /* that one item moves, from its channel on */
    scan_strides input;
    scan_strides output;
    wide_divisor channels;
    wide_divisor length;
    wide_divisor height;
    wide_divisor width;
    u64 channels_fastest;
} scan_strided_args;

/* One side of a tile: its rows, or its columns. */
typedef struct scan_tile_side {
    fast_divisor count;   /* of tiles along such a line of the plane */
    fast_divisor packets; /* the most that one line of a tile touches */
    u32 length;
    u32 pitch; /* between lines in local memory */
} scan_tile_side;

typedef struct scan_staged_args {
    u64 input_elements;
    fast_divisor length;
    fast_divisor height;
    fast_divisor width;
    fast_divisor channel_blocks;
    u32 channels;
    u32 block_planes;
    scan_tile_side row;
    scan_tile_side column;
} scan_staged_args;

typedef struct scan_cpu_args {
    u64 planes; /* batch times channels */
    u64 channels;
    u32 height;
    u32 width;
    u32 item_planes;
    u32 plane_parts;
} scan_cpu_args;

#endif
