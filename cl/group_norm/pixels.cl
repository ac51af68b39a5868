/* Channels-last tensors. A work-group takes a band of whole groups over consecutive pixels;
 * pixel_passes.h has the two passes. Between them the work-items' moments are reduced in local
 * memory: first for each channel, and then, by one subgroup each, for each group.
 *
 * norm_whole holds a band in registers and local memory, and so reads it once; of small bands it
 * takes one for each team. In norm_linked several work-groups hold a band together. The other
 * kernels read it twice. */
#define MAILBOXES_AT_ONCE 3

#include "group_norm/mailbox.h"
#include "group_norm/pixel_passes.h"

INLINE shifted_moments read_stats(__local const channel_stats *stats, uint slot, float count) {
    const shifted_moments entry = {count, stats->origins[slot], stats->linear[slot],
                                   stats->rest[slot]};
    return entry;
}

/* How many of the numbers below `end` fall to one of a channel's sums, which take them in turn. */
INLINE uint turns_of(const norm_pixels_args *args, uint sum, uint end) {
    return (end + (1U << args->sum_shift) - 1 - sum) >> args->sum_shift;
}

INLINE uint sum_pixels(const norm_pixels_args *args, band part, uint sum) {
    uint rounds = part.pixels;
    const uint longer_rows = turns_of(args, sum, split_off(&rounds, args->rows));
    return rounds * turns_of(args, sum, args->rows.value) + longer_rows;
}

/* Adds up every 2^sum_shift-th row of a channel about the mean of their origins, into the first of
 * them: row `sum`, which is at `slot`. */
INLINE void sum_rows(const norm_pixels_args *args, band part, __local channel_stats *stats,
                     uint sum, uint slot) {
    const uint rows = turns_of(args, sum, min(args->rows.value, part.pixels));
    const uint pitch = args->band_channels.value << args->sum_shift;
    const float pivot = stats->origins[slot];
    float drift = 0.0f;
#pragma unroll 4
    for (uint row = 0; row < rows; row++) {
        drift += stats->origins[row * pitch + slot] - pivot;
    }
    const float origin = fma(drift, native_recip((float)max(rows, 1U)), pivot);

    uint rounds = part.pixels;
    const uint longer_rows = turns_of(args, sum, split_off(&rounds, args->rows));
    const float count = rounds;
    float2 total = 0.0f;
#pragma unroll 4
    for (uint row = 0; row < rows; row++) {
        const shifted_moments moved = move_origin(
            read_stats(stats, row * pitch + slot, row < longer_rows ? count + 1.0f : count),
            origin);
        total += (float2)(moved.first, moved.second);
    }
    stats->origins[slot] = origin;
    stats->linear[slot] = total.x;
    stats->rest[slot] = total.y;
}

/* A work-item's place in the subgroup that adds up one group. Spare subgroups repeat the last. */
typedef struct group_lane {
    uint lanes, lane;
    uint group; /* within the band */
    uint first_channel;
    bool spare;
} group_lane;

INLINE group_lane find_group_lane(const norm_pixels_args *args, team peers) {
    group_lane own;
    own.lanes = 1U << args->subgroup_shift;
    own.lane = peers.item & (own.lanes - 1);
    own.group = min(peers.item >> args->subgroup_shift, args->band_groups - 1);
    own.first_channel = own.group * args->group_channels.value;
    own.spare = own.group != peers.item >> args->subgroup_shift;
    return own;
}

/* Reduces the work-items' moments in `stats` to those of this work-item's group. */
INLINE shifted_moments sum_groups(const norm_pixels_args *args, band part, team peers,
                                  group_lane own, __local channel_stats *stats,
                                  __local float2 *exchange) {
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = peers.item; i < args->band_channels.value << args->sum_shift; i += peers.items) {
        const uint sum = divide(i, args->band_channels);
        sum_rows(args, part, stats, sum, peers.first_slot + i);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint first_slot = peers.first_slot + own.first_channel;
    shifted_moments share = empty_shifted(0.0f);
    for (uint i = own.lane; i < args->group_channels.value << args->sum_shift; i += own.lanes) {
        uint sum = i;
        const uint slot = first_slot + split_off(&sum, args->group_channels);
        share = merge_shifted(share, read_stats(stats, sum * args->band_channels.value + slot,
                                                sum_pixels(args, part, sum)));
    }
    return subgroup_moments(share, stats->origins[first_slot], own.lanes, exchange);
}

/* Gamma and beta of the first channel that a lane serves, to be loaded ahead of need. */
INLINE float2 first_affine(const norm_pixels_args *args, band part, group_lane own,
                           affine weights) {
    const uint channel = own.first_channel + min(own.lane, args->group_channels.value - 1);
    return load_affine(weights, part.first_channel + channel);
}

INLINE void store_scale_shifts(const norm_pixels_args *args, band part, team peers, group_lane own,
                               shifted_moments total, affine weights, float2 early,
                               __local channel_stats *stats) {
    const scale_shift group = group_scale_shift(total, args->norm.eps);
    for (uint i = own.lane; i < args->group_channels.value && !own.spare; i += own.lanes) {
        const uint channel = own.first_channel + i;
        const scale_shift map = channel_scale_shift(
            group, i == own.lane ? early : load_affine(weights, part.first_channel + channel));
        stats->origins[peers.first_slot + channel] = map.origin;
        stats->linear[peers.first_slot + channel] = map.scale;
        stats->rest[peers.first_slot + channel] = map.shift;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

KERNEL(ITEMS) norm_whole(NORM_TENSORS, norm_pixels_args args) {
    __local channel_stats stats;
    __local float2 exchange[EXCHANGE_SLOTS];
    __local uint4 local_packets[LOCAL_PACKETS];
    const team peers = find_team(1U << args.team_shift);
    const band part = find_team_band(&args, (uint)group_index(args.norm.first_group));
    const item_slice place = find_item_slice(&args, part, peers);
    uint4 held[PACKETS];
    gather_item_slice(&args.view, place, ADDRESS(x), held, local_packets, LOCAL_BATCHES, true,
                      &stats);
    const group_lane own = find_group_lane(&args, peers);
    const float2 early = first_affine(&args, part, own, NORM_AFFINE(args));
    fetch_later(&args, peers, true, ADDRESS(x));
    const shifted_moments total = sum_groups(&args, part, peers, own, &stats, exchange);
    store_scale_shifts(&args, part, peers, own, total, NORM_AFFINE(args), early, &stats);
    apply_item_slice(&args, part, peers, place, &stats, NORM_AFFINE(args), ADDRESS(x), ADDRESS(y),
                     held, local_packets, LOCAL_BATCHES);
}

KERNEL(ITEMS) norm_linked(NORM_TENSORS, OUTPUT(mailboxes), norm_pixels_args args) {
    __local channel_stats stats;
    __local float2 exchange[EXCHANGE_SLOTS];
    __local uint4 local_packets[LOCAL_PACKETS];
    __local uint missing;
    const team peers = find_team(ITEMS);
    const uint index = (uint)get_group_id(0);
    band part = find_band(&args, index);
    const uint first = index - part.slice;
    const group_lane own = find_group_lane(&args, peers);

    retry attempt = begin_retry(part.slice, &missing);
    uint4 held[PACKETS];
    shifted_moments share;
    float pivot;
    float2 early;
    do {
        part = find_band(&args, first + attempt.slice);
        gather_item_slice(&args.view, find_item_slice(&args, part, peers), ADDRESS(x), held,
                          local_packets, LOCAL_BATCHES, true, &stats);
        fetch_later(&args, peers, false, ADDRESS(x));
        const shifted_moments gathered = sum_groups(&args, part, peers, own, &stats, exchange);
        if (own.lane == 0 && !own.spare) {
            publish_moments(ADDRESS(mailboxes), partial_index(&args, part, own.group), gathered);
        }
        pivot = gathered.origin;
        /* These loads overlap the wait for the other slices. */
        early = first_affine(&args, part, own, NORM_AFFINE(args));
        share = collect_moments(&attempt, ADDRESS(mailboxes), part.first_group + own.group,
                                args.slices.value, own.lanes, &missing);
    } while (!attempt.done);
    const shifted_moments total = subgroup_moments(share, pivot, own.lanes, exchange);
    store_scale_shifts(&args, part, peers, own, total, NORM_AFFINE(args), early, &stats);
    apply_item_slice(&args, part, peers, find_item_slice(&args, part, peers), &stats,
                     NORM_AFFINE(args), ADDRESS(x), ADDRESS(y), held, local_packets, LOCAL_BATCHES);
}

/* Goes backwards, so that norm_apply starts with what is still in the cache. */
KERNEL(ITEMS) norm_gather(INPUT(x), OUTPUT(partials), norm_pixels_args args) {
    __local channel_stats stats;
    __local float2 exchange[EXCHANGE_SLOTS];
    const team peers = find_team(ITEMS);
    const band part = find_band(&args, (uint)(get_num_groups(0) - 1 - get_group_id(0)));
    uint4 held[PACKETS];
    gather_item_slice(&args.view, find_item_slice(&args, part, peers), ADDRESS(x), held, 0, 0,
                      false, &stats);
    const group_lane own = find_group_lane(&args, peers);
    const shifted_moments total = sum_groups(&args, part, peers, own, &stats, exchange);
    if (own.lane == 0 && !own.spare) {
        store_partial(ADDRESS(partials), partial_index(&args, part, own.group), total);
    }
}

KERNEL(ITEMS) norm_apply(NORM_TENSORS, INPUT(partials), norm_pixels_args args) {
    __local channel_stats stats;
    __local float2 exchange[EXCHANGE_SLOTS];
    const team peers = find_team(ITEMS);
    const band part = find_band(&args, (uint)get_group_id(0));
    const item_slice place = find_item_slice(&args, part, peers);
    uint4 held[PACKETS];
    load_batch(&args.view, place, ADDRESS(x), 0, true, held);
    const group_lane own = find_group_lane(&args, peers);
    const float2 early = first_affine(&args, part, own, NORM_AFFINE(args));
    const ulong group = (part.first_group + own.group) / args.group_parts;
    const shifted_moments total =
        subgroup_merge_partials(ADDRESS(partials), group, args.norm.partials, own.lanes, exchange);
    store_scale_shifts(&args, part, peers, own, total, NORM_AFFINE(args), early, &stats);
    apply_item_slice(&args, part, peers, place, &stats, NORM_AFFINE(args), ADDRESS(x), ADDRESS(y),
                     held, 0, 0);
}
