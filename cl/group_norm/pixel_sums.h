/* What comes between the two passes of pixel_passes.h: from the work-items' moments to each
 * channel's scale and shift. It works on cells, which are 2^cell_shift channels of one group:
 *
 *     store_cells         each work-item adds up the channels of its cells
 *     sum_rows            some work-items add up the rows of a cell
 *     sum_groups          a subgroup adds up the cells of a group
 *     store_scale_shifts  a work-item for each channel applies gamma and beta
 *
 * These steps can take as many instructions as the passes, so each runs on few work-items. */
#ifndef CL_GROUP_NORM_PIXEL_SUMS_H
#define CL_GROUP_NORM_PIXEL_SUMS_H

#include "group_norm/pixel_passes.h"

INLINE shifted_moments read_stats(__local const channel_stats *stats, uint slot, float count) {
    const shifted_moments entry = {count, stats->origins[slot], stats->linear[slot],
                                   stats->rest[slot]};
    return entry;
}

INLINE void write_stats(__local channel_stats *stats, uint slot, shifted_moments entry) {
    stats->origins[slot] = entry.origin;
    stats->linear[slot] = entry.first;
    stats->rest[slot] = entry.second;
}

INLINE void write_scale_shift(__local channel_stats *stats, uint slot, scale_shift map) {
    stats->origins[slot] = map.origin;
    stats->linear[slot] = map.scale;
    stats->rest[slot] = map.shift;
}

/* For cells of a constant number of channels. */
INLINE void store_cells_of(uint channels, team peers, const shifted_moments totals[WIDTH],
                           __local channel_stats *stats) {
#pragma unroll
    for (uint i = 0; i < WIDTH / channels; i++) {
        shifted_moments cell = channels > 2 ? recentre(totals[i * channels]) : totals[i * channels];
#pragma unroll
        for (uint j = 1; j < channels; j++) {
            cell = add_shifted(cell, totals[i * channels + j]);
        }
        write_stats(stats, peers.first_slot + peers.item * (WIDTH / channels) + i, cell);
    }
}

INLINE void store_cells(const norm_pixels_args *args, team peers,
                        const shifted_moments totals[WIDTH], __local channel_stats *stats) {
    if (WIDTH >= 8 && args->cell_shift == 3) {
        store_cells_of(8, peers, totals, stats);
    } else if (WIDTH >= 4 && args->cell_shift == 2) {
        store_cells_of(4, peers, totals, stats);
    } else if (WIDTH >= 2 && args->cell_shift == 1) {
        store_cells_of(2, peers, totals, stats);
    } else {
        store_cells_of(1, peers, totals, stats);
    }
}

/* How many of the numbers below `end` fall to one of a cell's sums, which take them in turn. */
INLINE uint turns_of(const norm_pixels_args *args, uint sum, uint end) {
    return (end + (1U << args->sum_shift) - 1 - sum) >> args->sum_shift;
}

INLINE uint sum_values(const norm_pixels_args *args, band part, uint sum) {
    uint rounds = part.pixels;
    const uint longer_rows = turns_of(args, sum, split_off(&rounds, args->rows));
    return (rounds * turns_of(args, sum, args->rows.value) + longer_rows) << args->cell_shift;
}

/* Adds up every 2^sum_shift-th row of a cell, into the first of them: row `sum`, which is at
 * `slot`. That row has the most values of 16 or so, which makes its mean a good origin. */
INLINE void sum_rows(const norm_pixels_args *args, band part, __local channel_stats *stats,
                     uint sum, uint slot) {
    const uint rows = turns_of(args, sum, min(args->rows.value, part.pixels));
    const uint pitch = args->band_cells.value << args->sum_shift;
    uint rounds = part.pixels;
    const uint longer_rows = turns_of(args, sum, split_off(&rounds, args->rows));
    const float count = rounds << args->cell_shift, longer = (rounds + 1) << args->cell_shift;
    shifted_moments total = recentre(read_stats(stats, slot, longer_rows > 0 ? longer : count));
#pragma unroll 4
    for (uint row = 1; row < rows; row++) {
        total = add_shifted(
            total, read_stats(stats, row * pitch + slot, row < longer_rows ? longer : count));
    }
    write_stats(stats, slot, total);
}

/* A work-item's place in the subgroup that adds up one group. */
typedef struct group_lane {
    uint lanes, lane;
    uint group;       /* within the band */
    bool spare;       /* it has no group */
    uint spare_items; /* in its team, up to and with this one */
} group_lane;

INLINE group_lane find_group_lane(const norm_pixels_args *args, team peers) {
    group_lane own;
    own.lanes = 1U << args->subgroup_shift;
    own.lane = peers.item & (own.lanes - 1);
    own.group = peers.item >> args->subgroup_shift;
    own.spare = own.group >= args->band_groups;
    own.spare_items = sub_sat(peers.item + 1, args->band_groups << args->subgroup_shift);
    return own;
}

/* subgroup_moments, which a warp of spare work-items may skip. So callers must not rely on a
 * barrier in it. */
INLINE shifted_moments group_moments(group_lane own, shifted_moments share, float pivot,
                                     __local float2 *exchange) {
#ifdef HAS_WARP_MOMENTS
    if (own.lanes <= WARP) {
        if (own.spare_items <= get_local_id(0) % WARP) {
            share = warp_moments(share, pivot, own.lanes);
        }
        return share;
    }
#endif
    return subgroup_moments(share, pivot, own.lanes, exchange);
}

/* Reduces the work-items' moments to those of this work-item's group. */
INLINE shifted_moments sum_groups(const norm_pixels_args *args, band part, team peers,
                                  group_lane own, const shifted_moments totals[WIDTH],
                                  __local channel_stats *stats, __local float2 *exchange) {
    store_cells(args, peers, totals, stats);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = peers.item; i < args->band_cells.value << args->sum_shift; i += peers.items) {
        sum_rows(args, part, stats, divide(i, args->band_cells), peers.first_slot + i);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    shifted_moments share = empty_shifted(0.0f);
    float pivot = 0.0f;
    if (!own.spare) {
        const uint first_slot = peers.first_slot + own.group * args->group_cells.value;
        pivot = stats->origins[first_slot];
        for (uint i = own.lane; i < args->group_cells.value << args->sum_shift; i += own.lanes) {
            uint sum = i;
            const uint slot = first_slot + split_off(&sum, args->group_cells);
            share = merge_shifted(share, read_stats(stats, sum * args->band_cells.value + slot,
                                                    sum_values(args, part, sum)));
        }
    }
    return group_moments(own, share, pivot, exchange);
}

/* Gamma and beta of the first channel that a work-item serves, to be loaded ahead of need. */
INLINE float2 first_affine(const norm_pixels_args *args, band part, team peers, affine weights) {
    return peers.item < args->band_channels.value
               ? load_affine(weights, part.first_channel + peers.item)
               : 0.0f;
}

INLINE scale_shift group_of_channel(const norm_pixels_args *args, team peers, uint channel,
                                    __local const channel_stats *stats) {
    return read_scale_shift(stats, peers.first_slot + divide(channel, args->group_channels));
}

/* The groups' scales and shifts pass through the slots of the team's first channels, so those are
 * written last, once all have read their group's. */
INLINE void store_scale_shifts(const norm_pixels_args *args, band part, team peers, group_lane own,
                               shifted_moments total, affine weights, float2 early,
                               __local channel_stats *stats) {
    const uint channels = args->band_channels.value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own.lane == 0 && !own.spare) {
        write_scale_shift(stats, peers.first_slot + own.group,
                          group_scale_shift(total, args->norm.eps));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = peers.item + peers.items; i < channels; i += peers.items) {
        write_scale_shift(stats, peers.first_slot + i,
                          channel_scale_shift(group_of_channel(args, peers, i, stats),
                                              load_affine(weights, part.first_channel + i)));
    }
    const scale_shift group = group_of_channel(args, peers, min(peers.item, channels - 1), stats);
    barrier(CLK_LOCAL_MEM_FENCE);
    write_scale_shift(stats, peers.first_slot + peers.item, channel_scale_shift(group, early));
    barrier(CLK_LOCAL_MEM_FENCE);
}

#endif
