/* The packets of planar tensors whose rows have any pitch and alignment.
 *
 * Each row counts as args->row_packets whole packets, which are aligned in the output:
 *
 *     packet     0           1           2
 *            | . . a b | c d e f | g . . . |      a row of 7 values, 2 past an alignment of 4
 *
 * plane_passes.h then sees a dense tensor of such rows, and the lanes marked . take no part. */
#ifndef CL_GROUP_NORM_VIEW_PACKETS_H
#define CL_GROUP_NORM_VIEW_PACKETS_H

#include "common/divide.h"
#include "group_norm/packets.h"

/* Where a group starts. `phase` is the output's address, or any other where there is none. */
typedef struct group_origin {
    ulong input, output; /* in bytes */
    uint phase;
} group_origin;

typedef struct view_packet {
    ulong input_row, output_row; /* in bytes */
    int column;                  /* of lane 0, which may lie before the row */
} view_packet;

/* `position` counts the values of the dense tensor's group. */
INLINE view_packet find_packet(const norm_planes_args *args, group_origin group, uint position) {
    const norm_view *view = &args->view;
    uint channel = position / WIDTH;
    const uint packet = split_off(&channel, args->row_packets);
    const uint row = split_off(&channel, view->rows);
    view_packet found;
    found.input_row = group.input + channel * view->input.channel + (ulong)row * view->input.row;
    found.output_row =
        group.output + channel * view->output.channel + (ulong)row * view->output.row;
    const uint lead = (group.phase + (uint)found.output_row) % VEC16_BYTES / VALUE_BYTES;
    found.column = (int)(packet * WIDTH - lead);
    return found;
}

INLINE bool has_lane(const norm_planes_args *args, view_packet packet, int lane) {
    return (uint)(packet.column + lane) < args->view.width.value;
}

/* A value of the packet's row, and of the packet itself unless that is empty. */
INLINE float nearest_value(const norm_planes_args *args, view_packet packet,
                           __global const uchar *x) {
    const int column = clamp(packet.column, 0, (int)args->view.width.value - 1);
    return load_float(x + packet.input_row, (uint)column, TYPE);
}

/* Without a branch, so that the loads of a whole batch are in flight together. */
INLINE uint4 load_lanes(const norm_planes_args *args, view_packet packet, __global const uchar *x) {
    uint bits[8] = {0};
#pragma unroll
    for (int j = 0; j < WIDTH; j++) {
        if (has_lane(args, packet, j)) {
            __global const uchar *at =
                x + packet.input_row + (long)(packet.column + j) * VALUE_BYTES;
            bits[j] = TYPE == TYPE_F32 ? *(__global const uint *)at : *(__global const ushort *)at;
        }
    }
    return TYPE == TYPE_F32 ? (uint4)(bits[0], bits[1], bits[2], bits[3])
                            : (uint4)(bits[0] | bits[1] << 16, bits[2] | bits[3] << 16,
                                      bits[4] | bits[5] << 16, bits[6] | bits[7] << 16);
}

INLINE void store_lanes(const norm_planes_args *args, view_packet packet, __global uchar *y,
                        const float v[WIDTH]) {
    const int width = (int)args->view.width.value;
    if (args->view.output.row > (uint)width * VALUE_BYTES) {
        fetch_cut_sector(y + packet.output_row + (packet.column <= 0 ? 0 : width * VALUE_BYTES),
                         packet.column <= 0 || packet.column + WIDTH >= width);
    }
    if (has_lane(args, packet, 0) && has_lane(args, packet, WIDTH - 1)) {
        store_values(y + packet.output_row + (uint)packet.column * VALUE_BYTES, v);
        return;
    }
#pragma unroll
    for (int j = 0; j < WIDTH; j++) {
        if (has_lane(args, packet, j)) {
            store_float(y + packet.output_row, (uint)(packet.column + j), v[j], TYPE);
        }
    }
}

#endif
