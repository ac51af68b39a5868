/* The two passes over a slice of a contiguous group: gather its moments, then write its output.
 * A subgroup takes it in aligned 16-byte packets, and the few values at its ends singly:
 *
 *     begin     body                                end
 *     | singles | batch 0 | batch 1 | ... | singles |
 *
 *     packet i of a lane's batch b is number (b * PACKETS + i) * lanes + lane of the body
 *
 * Between the passes batch 0 stays in registers and the next LOCAL_BATCHES in local memory. The
 * rest is read again, the most recent part first, while it is still in the cache. */
#ifndef CL_GROUP_NORM_PLANE_PASSES_H
#define CL_GROUP_NORM_PLANE_PASSES_H

#include "group_norm/view_packets.h"

#ifndef SLICED
#define SLICED 0 /* without VIEW: each sample is dense, but they may lie apart */
#endif

#define WORK_GROUP_SHIFT (31 - clz((uint)ITEMS))
#define TABLE_SLOTS (NORM_TABLE_CHANNELS * ITEMS)
/* A subgroup this large starts on a whole cache line, and takes more values singly to get there. */
#define LINE_LANES 128U
#define LINE_VALUES (128U / VALUE_BYTES)

typedef struct group_slice {
    uint group; /* counted over all samples */
    group_origin start;
    uint begin, end; /* of the slice in the group; both 0 if the subgroup has none */
    uint body;       /* the first value of the first packet */
    uint packets;
    uint lanes, lane;
    uint first_channel; /* of the slice in the group */
} group_slice;

INLINE group_origin find_origin(const norm_planes_args *args, uint group, __global const uchar *y) {
    const norm_view *view = &args->view;
    const ulong dense = (ulong)group * args->group_elements * VALUE_BYTES;
    const uint channel = split_off(&group, args->groups) * args->group_channels;
    group_origin start = {dense, dense, (uint)(size_t)y};
    if (VIEW || SLICED) {
        start.input = group * view->input.sample + channel * view->input.channel;
        start.output = group * view->output.sample + channel * view->output.channel;
    }
    return start;
}

/* y is 0 in a kernel that has no output. */
INLINE group_slice find_slice(const norm_planes_args *args, uint work_group, uint subgroup_shift,
                              __global const uchar *y) {
    const uint item = (uint)get_local_id(0);
    group_slice own;
    own.lanes = 1U << subgroup_shift;
    own.lane = item & (own.lanes - 1);
    own.group = work_group * (ITEMS >> subgroup_shift) + (item >> subgroup_shift);
    const bool spare = own.group >= args->all_slices;
    own.begin = split_off(&own.group, args->slices) * args->slice_elements;
    own.end = spare ? 0 : min(own.begin + args->slice_elements, args->group_elements);
    own.start = find_origin(args, own.group, y);
    const uint first = own.begin + (SLICED ? (uint)own.start.input / VALUE_BYTES
                                           : own.group * args->group_elements);
    const uint alignment = !VIEW && own.lanes >= LINE_LANES ? LINE_VALUES : WIDTH;
    own.body = min(own.begin + (-first & (alignment - 1)), own.end);
    own.packets = (own.end - own.body) / WIDTH;
    own.first_channel = divide(own.begin, args->plane);
    return own;
}

INLINE uint batch_count(group_slice own, uint subgroup_shift) {
    return ((own.packets + (PACKETS << subgroup_shift) - 1) >> subgroup_shift) / PACKETS;
}

INLINE uint packet_index(group_slice own, uint batch, uint i) {
    return (batch * PACKETS + i) * own.lanes + own.lane;
}

INLINE uint single_count(group_slice own) {
    return VIEW ? 0 : own.end - own.begin - own.packets * WIDTH;
}

INLINE uint single_position(group_slice own, uint i) {
    return own.begin + i < own.body ? own.begin + i : own.begin + i + own.packets * WIDTH;
}

/* For a VIEW. A packet past the slice's end has no lanes. */
INLINE view_packet batch_packet(const norm_planes_args *args, group_slice own, uint batch, uint i) {
    const uint index = packet_index(own, batch, i);
    view_packet packet = find_packet(args, own.start, own.body + index * WIDTH);
    packet.column = index < own.packets ? packet.column : -WIDTH;
    return packet;
}

/* A value at or near the slice's start. */
INLINE float slice_pivot(const norm_planes_args *args, group_slice own, __global const uchar *x) {
    return VIEW ? nearest_value(args, find_packet(args, own.start, own.begin), x)
                : load_float(x + own.start.input, own.begin, TYPE);
}

INLINE void load_batch(const norm_planes_args *args, group_slice own, __global const uchar *x,
                       uint batch, bool last_use, uint4 held[PACKETS]) {
    if (VIEW && !args->has_whole_packets) {
#pragma unroll
        for (uint i = 0; i < PACKETS; i++) {
            held[i] = load_lanes(args, batch_packet(args, own, batch, i), x);
        }
        return;
    }
    __global const uint4 *first =
        (__global const uint4 *)(x + own.start.input + own.body * VALUE_BYTES) +
        packet_index(own, batch, 0);
#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        held[i] = 0;
        if (packet_index(own, batch, i) < own.packets) {
            const view_packet packet = batch_packet(args, own, batch, i);
            held[i] = load_words(VIEW ? x + packet.input_row + (uint)packet.column * VALUE_BYTES
                                      : (__global const uchar *)(first + i * own.lanes),
                                 last_use);
        }
    }
}

/* Prefetches the first loads of a later work-group, to keep memory busy during the reduction. It is
 * not for a VIEW. */
INLINE void fetch_later(const norm_planes_args *args, __global const uchar *x,
                        uint subgroup_shift) {
    const uint later = (uint)get_group_id(0) + args->norm.resident_groups;
    if (AHEAD == 0 || later >= get_num_groups(0)) {
        return;
    }
    const group_slice next =
        find_slice(args, args->norm.first_group.low + later, subgroup_shift, 0);
    const uint packets = min(next.packets, AHEAD * PACKETS * next.lanes);
    const uint skipped = next.body + (next.packets - packets) * WIDTH;
    fetch_packets(x + next.start.input + skipped * VALUE_BYTES, packets, next.lane, next.lanes);
}

INLINE shifted_moments sum_batch(group_slice own, uint batch, const uint4 held[PACKETS]) {
    float v[WIDTH];
    unpack_values(held[0], v);
    shifted_moments total = empty_shifted(packet_origin(v));
#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        if (packet_index(own, batch, i) < own.packets) {
            total = add_packet(total, held[i]);
        }
    }
    return total;
}

INLINE shifted_moments sum_view_batch(const norm_planes_args *args, group_slice own, uint batch,
                                      const uint4 held[PACKETS], __global const uchar *x) {
    if (packet_index(own, batch, 0) >= own.packets) {
        return empty_shifted(0.0f);
    }
    shifted_moments total =
        empty_shifted(nearest_value(args, batch_packet(args, own, batch, 0), x));
#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        const view_packet packet = batch_packet(args, own, batch, i);
        float v[WIDTH];
        unpack_values(held[i], v);
#pragma unroll
        for (int j = 0; j < WIDTH; j++) {
            if (has_lane(args, packet, j)) {
                total = add_value(total, v[j]);
            }
        }
    }
    return total;
}

/* Goes from the last batch to the first, which it leaves in `held`. */
INLINE shifted_moments gather_slice(const norm_planes_args *args, uint subgroup_shift,
                                    group_slice own, uint batches, __global const uchar *x,
                                    uint4 held[PACKETS], __local uint4 *local_packets,
                                    uint local_batches, bool holds, __local float2 *exchange) {
    const float pivot = own.end > 0 ? slice_pivot(args, own, x) : 0.0f;
    shifted_moments total = empty_shifted(0.0f);
    uint batch = max(batches, 1U);
    do {
        batch--;
        if (holds && batch <= local_batches) {
            load_batch(args, own, x, batch, true, held);
        } else {
            load_batch(args, own, x, batch, false, held);
        }
        total = merge_shifted(total, VIEW ? sum_view_batch(args, own, batch, held, x)
                                          : sum_batch(own, batch, held));
        if (batch > 0 && batch <= local_batches) {
            store_local_batch(local_packets, batch, held);
        }
    } while (batch > 0);
    if (holds) {
        fetch_later(args, x, subgroup_shift);
    }
    for (uint i = own.lane; i < single_count(own); i += own.lanes) {
        total = merge_value(total, load_float(x + own.start.input, single_position(own, i), TYPE));
    }
    return subgroup_moments(total, pivot, own.lanes, exchange);
}

/* The first channel of the slice's group. */
INLINE uint group_channel(const norm_planes_args *args, group_slice own) {
    uint sample = own.group;
    return split_off(&sample, args->groups) * args->group_channels;
}

/* Returns the subgroup's part of the table, with gamma and beta for each channel of its slice. A
 * barrier must follow. */
INLINE __local const float2 *fill_table(const norm_planes_args *args, group_slice own,
                                        affine weights, __local float2 *table) {
    __local float2 *part = table + (get_local_id(0) - own.lane) * NORM_TABLE_CHANNELS;
    const uint first = group_channel(args, own) + own.first_channel;
    const uint count = own.end > 0 ? divide(own.end - 1, args->plane) + 1 - own.first_channel : 0;
    for (uint i = own.lane; i < count; i += own.lanes) {
        part[i] = load_affine(weights, first + i);
    }
    return part;
}

/* A plane has WIDTH values or more, so a packet touches two channels at most. */
INLINE void normalise_packet(const norm_planes_args *args, group_slice own, scale_shift group,
                             __local const float2 *table, uint position, float v[WIDTH]) {
    uint channel = position;
    const uint left = args->plane.value - split_off(&channel, args->plane);
    __local const float2 *entry = table + (channel - own.first_channel);
    const scale_shift map = channel_scale_shift(group, entry[0]);
    if (left >= WIDTH) {
#pragma unroll
        for (uint j = 0; j < WIDTH; j++) {
            v[j] = apply_scale_shift(map, v[j]);
        }
    } else {
        const scale_shift next = channel_scale_shift(group, entry[1]);
#pragma unroll
        for (uint j = 0; j < WIDTH; j++) {
            v[j] = j < left ? apply_scale_shift(map, v[j]) : apply_scale_shift(next, v[j]);
        }
    }
}

INLINE void load_packet_slopes(const norm_planes_args *args, group_slice own, affine weights,
                               uint position, float slopes[WIDTH]) {
    const uint left = args->plane.value - split_off(&position, args->plane);
    const uint channel = group_channel(args, own) + position;
    const float first = channel_slope(weights, channel);
    const float last = channel_slope(weights, channel + (left < WIDTH));
#pragma unroll
    for (uint j = 0; j < WIDTH; j++) {
        slopes[j] = j < left ? first : last;
    }
}

INLINE void apply_batch(const norm_planes_args *args, group_slice own, scale_shift group,
                        affine weights, __local const float2 *table, uint batch,
                        const uint4 held[PACKETS], __global uchar *y) {
#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        if (packet_index(own, batch, i) < own.packets) {
            const uint position = own.body + packet_index(own, batch, i) * WIDTH;
            float v[WIDTH];
            unpack_values(held[i], v);
            normalise_packet(args, own, group, table, position, v);
            float slopes[WIDTH] = {0.0f};
            if (ALL_ACTIVATIONS && args->norm.activation.kind == ACTIVATION_PRELU) {
                load_packet_slopes(args, own, weights, position, slopes);
            }
            activate_packet(v, slopes, args->norm.activation);
            if (VIEW) {
                store_lanes(args, batch_packet(args, own, batch, i), y, v);
            } else {
                store_values(y + own.start.output + position * VALUE_BYTES, v);
            }
        }
    }
}

/* Takes the first batch from `held`. */
INLINE void apply_slice(const norm_planes_args *args, group_slice own, uint batches,
                        shifted_moments total, affine weights, __local const float2 *table,
                        __global const uchar *x, __global uchar *y, uint4 held[PACKETS],
                        __local uint4 *local_packets, uint local_batches) {
    const scale_shift group = group_scale_shift(total, args->norm.eps);
    for (uint batch = 0;;) {
        apply_batch(args, own, group, weights, table, batch, held, y);
        if (++batch >= batches) {
            break;
        }
        if (batch > local_batches) {
            load_batch(args, own, x, batch, true, held);
        } else {
            load_local_batch(local_packets, batch, held);
        }
    }
    for (uint i = own.lane; i < single_count(own); i += own.lanes) {
        const uint position = single_position(own, i);
        const uint channel = divide(position, args->plane);
        const scale_shift map = channel_scale_shift(group, table[channel - own.first_channel]);
        const float value = apply_scale_shift(map, load_float(x + own.start.input, position, TYPE));
        const float slope = channel_slope(weights, group_channel(args, own) + channel);
        store_float(y + own.start.output, position, activate(value, slope, args->norm.activation),
                    TYPE);
    }
}

#endif
