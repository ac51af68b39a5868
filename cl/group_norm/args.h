/* Arguments of the group norm kernels.
 *
 * Every program has four kernels. norm_whole takes each group from start to end. Otherwise groups
 * are cut into slices:
 *
 *     norm_gather   writes each slice's moments to scratch, as [sample][group][slice]
 *     norm_merge    optional: reduces those to [sample][group]
 *     norm_apply    merges what is left, and writes the output
 *
 * The GPU programs also have norm_linked, which does all three in one launch. */
#ifndef CL_GROUP_NORM_ARGS_H
#define CL_GROUP_NORM_ARGS_H

#include "common/activation_list.h"
#include "common/launch.h"
#include "common/sweep_args.h"

#define NORM_PARTIAL_BYTES 16
#define NORM_MAILBOX_BYTES 32
/* planes.cl keeps gamma and beta for this many channels a work-item. */
#define NORM_TABLE_CHANNELS 2
/* The most channels in a band of cpu_pixels.cl. */
#define NORM_CPU_BAND_CHANNELS 2048
/* cpu_planes.cl sums so many values about their own mean, and joins as many small groups. */
#define NORM_CPU_BLOCK 1024U
#define NORM_CPU_JOINED_GROUPS 64

typedef struct norm_args {
    activation_args activation;
    u64 gamma_stride;
    u64 beta_stride;
    i32 gamma_type;
    i32 beta_type;
    float eps;
    u32 partials;        /* of each group, in the scratch that this launch reads */
    u32 resident_groups; /* about how many work-groups the device runs at once */
    u32 unused;
    group_offset first_group;
    run_stamp stamp; /* for norm_linked */
} norm_args;

typedef struct norm_general_args {
    norm_args norm;
    sweep group; /* labelled by channel */
    u64 input_sample_stride;
    u64 input_group_stride;
    u64 output_sample_stride;
    u64 output_group_stride;
    wide_divisor groups; /* in a sample */
    wide_divisor slices; /* in a group */
    u64 group_channels;
    u64 slice_elements;
} norm_general_args;

/* In bytes. */
typedef struct norm_strides {
    u64 sample;
    u64 channel;
    u32 row;
    u32 pixel;
} norm_strides;

/* A plane is `rows` of `width` pixels; one row, if both tensors' pixels are evenly spaced. The GPU
 * programs read this only with VIEW=1 or SLICED=1, and take dense tensors without. */
typedef struct norm_view {
    norm_strides input;
    norm_strides output;
    fast_divisor width;
    fast_divisor rows;
} norm_view;

/* Planar tensors. A subgroup takes one slice of one group. */
typedef struct norm_planes_args {
    norm_args norm;
    fast_divisor plane;  /* elements of one channel */
    fast_divisor groups; /* in a sample */
    fast_divisor slices; /* in a group */
    u32 group_channels;
    u32 group_elements;
    u32 slice_elements;
    u32 all_slices;
    u32 subgroup_shift; /* 2^subgroup_shift work-items share a slice */
    norm_view view;
    fast_divisor row_packets; /* see view_packets.h */
    u32 has_whole_packets;    /* both tensors' rows are whole, aligned packets */
    fast_divisor input_run;   /* see cpu_planes.cl */
    fast_divisor output_run;
    fast_divisor norm_channels; /* of one of the operator's groups */
    u32 joined_groups; /* so many of those make one of the groups above, or a tile of staged.cl */
    u32 item_slices;   /* that one work-item of norm_whole takes on a CPU */
    u32 channels;
} norm_planes_args;

/* Channels-last tensors. A work-group takes a band of whole groups, over a slice of a sample's
 * pixels. */
typedef struct norm_pixels_args {
    norm_args norm;
    fast_divisor bands;  /* in a pixel */
    fast_divisor slices; /* in a sample */
    fast_divisor group_channels;
    fast_divisor band_channels;
    fast_divisor columns; /* work-items side by side across a band; in a VIEW its channels */
    fast_divisor rows;    /* pixels that a team takes at once */
    u32 band_groups;
    u32 channels;
    u32 pixels;
    u32 slice_pixels;
    u32 subgroup_shift; /* 2^subgroup_shift work-items merge a group's moments */
    u32 team_shift;     /* 2^team_shift work-items take a band on a GPU */
    u32 sum_shift;      /* 2^sum_shift of them add up a cell */
    u32 group_parts;    /* so many of the groups above make one of the operator's */
    u32 item_bands;     /* that one work-item of norm_whole takes on a CPU */
    u32 cell_shift;     /* a cell is 2^cell_shift channels: see pixel_sums.h */
    fast_divisor group_cells;
    fast_divisor band_cells;
    norm_view view;
    u64 all_bands;
} norm_pixels_args;

/* The values of a row that one work-item of rows.cl holds. */
#define NORM_ROW_VALUES 16

typedef struct norm_rows_args {
    norm_args norm;
    u64 rows;
    u64 input_pitch, output_pitch; /* in bytes */
    u32 packets;                   /* of a row */
    u32 turns;                     /* the rows that a subgroup takes */
    u32 subgroup_shift;            /* 2^subgroup_shift work-items share a row */
    u32 unused;
} norm_rows_args;

#endif
