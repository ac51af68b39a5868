/* The two passes over a band of a channels-last tensor: gather its moments, then write its output.
 * A team takes the band, with `columns` work-items across it, and `rows` of those down the pixels:
 *
 *                   channels 0 to WIDTH - 1   the next WIDTH     ...
 *     pixel 0       item 0                    item 1             ...
 *     pixel 1       item columns              item columns + 1   ...
 *     ...
 *     pixel rows    item 0                    item 1             ...
 *
 * So a work-item keeps the same WIDTH channels throughout. Their moments, and later their scales
 * and shifts, stay in registers, and groups may have any number of channels.
 *
 * In a VIEW whose pixels follow one another, a packet may run on into the next pixel. The band is
 * then the whole pixel, and `rows` and every slice are whole packets. */
#ifndef CL_GROUP_NORM_PIXEL_PASSES_H
#define CL_GROUP_NORM_PIXEL_PASSES_H

#include "group_norm/bands.h"
#include "group_norm/packets.h"

#ifndef CROPPED
#define CROPPED 0 /* with VIEW: there may be gaps between rows of pixels */
#endif

/* The batches between two moves of a work-item's origins. */
#define RECENTRE_BATCHES ((16 + PACKETS - 1) / PACKETS)

/* Indexed as [team][row of work-items][cell of the band], it first holds shifted_moments without
 * their counts. Later it holds scale_shifts, as [team][channel of the band]. */
typedef struct __attribute__((aligned(16))) channel_stats {
    float origins[ITEMS * WIDTH];
    float linear[ITEMS * WIDTH]; /* the first sum, or the scale */
    float rest[ITEMS * WIDTH];   /* the second sum, or the shift */
} channel_stats;

INLINE scale_shift read_scale_shift(__local const channel_stats *stats, uint slot) {
    const scale_shift map = {stats->origins[slot], stats->linear[slot], stats->rest[slot]};
    return map;
}

/* The neighbouring work-items that take one band: a work-group, or a power-of-two part of it. */
typedef struct team {
    uint items;
    uint item;       /* this one */
    uint first_slot; /* in channel_stats */
} team;

INLINE team find_team(uint items) {
    const uint item = items == ITEMS ? (uint)get_local_id(0) : (uint)get_local_id(0) & (items - 1);
    const team own = {items, item, ((uint)get_local_id(0) - item) * WIDTH};
    return own;
}

/* The band of this work-item's team, which may be the whole work-group. A spare team's has no
 * pixels. */
INLINE band find_team_band(const norm_pixels_args *args, uint work_group) {
    const uint index =
        work_group * (ITEMS >> args->team_shift) + ((uint)get_local_id(0) >> args->team_shift);
    band own = find_band(args, index);
    own.pixels = index < (uint)args->all_bands ? own.pixels : 0;
    return own;
}

/* A work-item's column of packets. */
typedef struct item_slice {
    uint channel;              /* the first, within the band */
    ulong start, output_start; /* as in its band, for its first packet */
    uint step;                 /* between its packets: bytes, or in a VIEW pixels */
    uint first_pixel;
    uint packets;
} item_slice;

INLINE item_slice find_item_slice(const norm_pixels_args *args, band part, team peers) {
    uint row = peers.item * (VIEW ? WIDTH : 1);
    item_slice own;
    own.channel = split_off(&row, args->columns) * (VIEW ? 1 : WIDTH);
    const uint offset = ((VIEW ? 0 : row * args->channels) + own.channel) * VALUE_BYTES;
    own.start = part.start + offset;
    own.output_start = part.output_start + offset;
    own.step = VIEW ? args->rows.value : args->rows.value * args->channels * VALUE_BYTES;
    own.first_pixel = part.first_pixel + row;
    own.packets =
        row < args->rows.value ? divide(part.pixels + args->rows.value - 1 - row, args->rows) : 0;
    return own;
}

/* The bytes from the column's start to packet i of a batch. */
INLINE ulong packet_offset(const norm_view *view, const norm_strides *strides, item_slice own,
                           uint batch, uint i) {
    const uint pixel = own.first_pixel + (batch * PACKETS + i) * own.step;
    if (VIEW) {
        return CROPPED ? pixel_offset(view, strides, pixel) : (ulong)pixel * strides->pixel;
    }
    return (ulong)(batch * PACKETS) * own.step + i * own.step;
}

INLINE void load_batch(const norm_view *view, item_slice own, __global const uchar *x, uint batch,
                       bool last_use, uint4 held[PACKETS]) {
#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        held[i] = 0;
        if (batch * PACKETS + i < own.packets) {
            held[i] = load_words(x + own.start + packet_offset(view, &view->input, own, batch, i),
                                 last_use);
        }
    }
}

/* Prefetches the first loads of a later work-group, to keep memory busy during the reduction.
 */
INLINE void fetch_later(const norm_pixels_args *args, team peers, bool has_teams,
                        __global const uchar *x) {
    const uint later = (uint)get_group_id(0) + args->norm.resident_groups;
    if (AHEAD == 0 || later >= get_num_groups(0)) {
        return;
    }
    const uint work_group = args->norm.first_group.low + later;
    const band part = has_teams ? find_team_band(args, work_group) : find_band(args, work_group);
    if (!VIEW && args->bands.value == 1) {
        const uint pixels = min(part.pixels, AHEAD * PACKETS * args->rows.value);
        const ulong skipped = (ulong)(part.pixels - pixels) * args->channels * VALUE_BYTES;
        fetch_packets(x + part.start + skipped, pixels * args->columns.value, peers.item,
                      peers.items);
        return;
    }
    const item_slice next = find_item_slice(args, part, peers);
    __global const uchar *address = x + next.start + (ulong)next.packets * next.step;
#pragma unroll
    for (uint i = 0; i < AHEAD * PACKETS; i++) {
        address -= next.step;
        if (i < next.packets) {
            fetch_packet(VIEW ? x + next.start +
                                    packet_offset(&args->view, &args->view.input, next, 0,
                                                  next.packets - 1 - i)
                              : address);
        }
    }
}

/* All of `totals` have the first one's count, which spares registers. */
INLINE void sum_batch(item_slice own, uint batch, const uint4 held[PACKETS],
                      shifted_moments totals[WIDTH]) {
    float count = totals[0].count;
    float v[WIDTH];
    unpack_values(held[0], v);
#pragma unroll
    for (int j = 0; j < WIDTH; j++) {
        totals[j].origin = count == 0.0f ? v[j] : totals[j].origin;
    }
#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        if (batch * PACKETS + i < own.packets) {
            unpack_values(held[i], v);
            count += 1.0f;
#pragma unroll
            for (int j = 0; j < WIDTH; j++) {
                totals[j] = add_value(totals[j], v[j]);
            }
        }
    }
#pragma unroll
    for (int j = 0; j < WIDTH; j++) {
        totals[j].count = count;
    }
}

/* Goes from the last batch to the first, which it leaves in `held`. */
INLINE void gather_item_slice(const norm_view *view, item_slice own, __global const uchar *x,
                              uint4 held[PACKETS], __local uint4 *local_packets, uint local_batches,
                              bool holds, shifted_moments totals[WIDTH]) {
#pragma unroll
    for (int j = 0; j < WIDTH; j++) {
        totals[j] = empty_shifted(0.0f);
    }
    uint batch = max((own.packets + PACKETS - 1) / PACKETS, 1U);
    do {
        batch--;
        if (holds && batch <= local_batches) {
            load_batch(view, own, x, batch, true, held);
        } else {
            load_batch(view, own, x, batch, false, held);
        }
        sum_batch(own, batch, held, totals);
        if (batch > 0 && batch <= local_batches) {
            store_local_batch(local_packets, batch, held);
        }
        if (batch > 0 && batch % RECENTRE_BATCHES == 0) {
#pragma unroll
            for (int j = 0; j < WIDTH; j++) {
                totals[j] = recentre(totals[j]);
            }
        }
    } while (batch > 0);
}

INLINE void apply_batch(const norm_view *view, item_slice own, const scale_shift maps[WIDTH],
                        const float slopes[WIDTH], activation_args activation, uint batch,
                        const uint4 held[PACKETS], __global uchar *y) {
#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        if (batch * PACKETS + i < own.packets) {
            float v[WIDTH];
            unpack_values(held[i], v);
#pragma unroll
            for (int j = 0; j < WIDTH; j++) {
                v[j] = apply_scale_shift(maps[j], v[j]);
            }
            activate_packet(v, slopes, activation);
            store_values(y + own.output_start + packet_offset(view, &view->output, own, batch, i),
                         v);
        }
    }
}

/* Takes its scales and shifts from `stats`, and the first batch from `held`. */
INLINE void apply_item_slice(const norm_pixels_args *args, band part, team peers, item_slice own,
                             __local const channel_stats *stats, affine weights,
                             __global const uchar *x, __global uchar *y, uint4 held[PACKETS],
                             __local const uint4 *local_packets, uint local_batches) {
    scale_shift maps[WIDTH];
    float slopes[WIDTH];
    const norm_view *view = &args->view;
#pragma unroll
    for (uint j = 0; j < WIDTH; j++) {
        uint lane = own.channel + j;
        const uint channel = VIEW ? split_off(&lane, args->columns) : lane;
        maps[j] = read_scale_shift(stats, peers.first_slot + channel);
        slopes[j] = channel_slope(weights, part.first_channel + channel);
    }
    for (uint batch = 0;;) {
        apply_batch(view, own, maps, slopes, weights.norm.activation, batch, held, y);
        if (++batch * PACKETS >= own.packets) {
            break;
        }
        if (batch > local_batches) {
            load_batch(view, own, x, batch, true, held);
        } else {
            load_local_batch(local_packets, batch, held);
        }
    }
}

#endif
