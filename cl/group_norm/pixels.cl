/* Channels-last tensors. A work-group takes a band of whole groups over a run of pixels. Its
 * work-items stand in rows, one row a pixel, so each keeps the same WIDTH channels throughout: its
 * sums, and later its gamma and beta, stay in registers, and groups may have any number of
 * channels. Sums meet in local memory, where one team adds up each group.
 *
 * The two passes run in opposite directions, so the second starts with what is in the cache. */
#include "group_norm/bands.h"
#include "group_norm/packets.h"

typedef struct seat {
    uint row;
    uint channel; /* the first, within the band */
    ulong start;  /* of its first packet in the tensor, in bytes */
    uint step;    /* between its packets, in bytes */
    uint packets;
} seat;

INLINE seat find_seat(const norm_pixels_args *args, band part) {
    seat own;
    own.row = (uint)get_local_id(0);
    own.channel = split_off(&own.row, args->columns) * WIDTH;
    own.start = part.start + (own.row * args->channels + own.channel) * VALUE_BYTES;
    own.step = args->rows * args->channels * VALUE_BYTES;
    own.packets = own.row < args->rows ? (part.pixels + args->rows - 1 - own.row) / args->rows : 0;
    return own;
}

/* Loads the packets from `first` on. */
INLINE void load_batch(seat own, __global const uchar *x, uint first, bool last_use,
                       uint4 held[PACKETS]) {
    __global const uchar *address = x + own.start + (ulong)first * own.step;
#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        held[i] = 0;
        if (first + i < own.packets) {
            held[i] = load_words(address + i * own.step, last_use);
        }
    }
}

INLINE void sum_batch(seat own, uint first, const uint4 held[PACKETS], sums totals[WIDTH]) {
    float v[WIDTH];
    unpack_values(held[0], v);
    float count = totals[0].count;
    sums batch[WIDTH];
#pragma unroll
    for (int j = 0; j < WIDTH; j++) {
        batch[j] = totals[j];
        batch[j].origin = count == 0.0f ? v[j] : batch[j].origin;
    }
#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        if (first + i < own.packets) {
            unpack_values(held[i], v);
            count += 1.0f;
#pragma unroll
            for (int j = 0; j < WIDTH; j++) {
                batch[j] = add_value(batch[j], v[j]);
            }
        }
    }
#pragma unroll
    for (int j = 0; j < WIDTH; j++) {
        batch[j].count = count;
        totals[j] = recentre(batch[j]);
    }
}

/* The sums of every work-item's channels. The spare column spreads them over the banks. */
typedef struct board {
    float counts[ITEMS];
    float origins[WIDTH][ITEMS + 1];
    float firsts[WIDTH][ITEMS + 1];
    float seconds[WIDTH][ITEMS + 1];
} board;

INLINE void gather_channels(seat own, __global const uchar *x, __local board *posted) {
    sums totals[WIDTH];
#pragma unroll
    for (int j = 0; j < WIDTH; j++) {
        totals[j] = empty_sums(0.0f);
    }
    for (uint batch = (own.packets + PACKETS - 1) / PACKETS; batch-- > 0;) {
        uint4 held[PACKETS];
        load_batch(own, x, batch * PACKETS, false, held);
        sum_batch(own, batch * PACKETS, held, totals);
    }
    const uint item = (uint)get_local_id(0);
    posted->counts[item] = totals[0].count;
#pragma unroll
    for (int j = 0; j < WIDTH; j++) {
        posted->origins[j][item] = totals[j].origin;
        posted->firsts[j][item] = totals[j].first;
        posted->seconds[j][item] = totals[j].second;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE sums read_board(const norm_pixels_args *args, __local const board *posted, uint row,
                       uint channel) {
    const uint item = row * args->columns.value + channel / WIDTH;
    const uint j = channel % WIDTH;
    const sums entry = {posted->counts[item], posted->origins[j][item], posted->firsts[j][item],
                        posted->seconds[j][item]};
    return entry;
}

/* The group that a work-item helps to add up. Teams to spare repeat the last. */
INLINE uint team_group(const norm_pixels_args *args) {
    return min((uint)get_local_id(0) >> args->team_shift, args->band_groups - 1);
}

INLINE bool leads_team(const norm_pixels_args *args) {
    return get_local_id(0) == team_group(args) << args->team_shift;
}

INLINE sums gather_groups(const norm_pixels_args *args, __local const board *posted,
                          __local float2 *exchange) {
    const uint team = 1U << args->team_shift;
    const uint first = team_group(args) * args->group_channels.value;
    const uint entries = args->rows * args->group_channels.value;
    sums own = empty_sums(0.0f);
    for (uint i = (uint)get_local_id(0) & (team - 1); i < entries; i += team) {
        uint row = i;
        const uint channel = first + split_off(&row, args->group_channels);
        own = merge_sums(own, read_board(args, posted, row, channel));
    }
    return team_total(own, read_board(args, posted, 0, first).origin, team, exchange);
}

/* Takes the first batch from `held`. */
INLINE void apply_band(const norm_pixels_args *args, band part, seat own, sums total,
                       affine weights, __local mapping *groups, uint4 held[PACKETS],
                       __global const uchar *x, __global uchar *y) {
    if (leads_team(args)) {
        groups[team_group(args)] = group_mapping(total, args->norm.eps);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    mapping maps[WIDTH];
#pragma unroll
    for (uint j = 0; j < WIDTH; j++) {
        maps[j] = channel_mapping(groups[divide(own.channel + j, args->group_channels)],
                                  load_affine(weights, part.first_channel + own.channel + j));
    }
    for (uint first = 0; first < own.packets;) {
        __global uchar *address = y + own.start + (ulong)first * own.step;
#pragma unroll
        for (uint i = 0; i < PACKETS; i++) {
            if (first + i < own.packets) {
                float v[WIDTH];
                unpack_values(held[i], v);
#pragma unroll
                for (int j = 0; j < WIDTH; j++) {
                    v[j] = map_value(maps[j], v[j]);
                }
                activate_values(v, args->norm.activation);
                store_values(address + i * own.step, v);
            }
        }
        first += PACKETS;
        load_batch(own, x, first, true, held);
    }
}

KERNEL(ITEMS) norm_whole(NORM_TENSORS, norm_pixels_args args) {
    __local board posted;
    __local float2 exchange[EXCHANGE_SLOTS];
    __local mapping groups[ITEMS];
    const band part = find_band(&args, (uint)get_group_id(0));
    const seat own = find_seat(&args, part);
    gather_channels(own, ADDRESS(x), &posted);
    uint4 held[PACKETS];
    load_batch(own, ADDRESS(x), 0, true, held);
    const sums total = gather_groups(&args, &posted, exchange);
    apply_band(&args, part, own, total, NORM_AFFINE(args), groups, held, ADDRESS(x), ADDRESS(y));
}

KERNEL(ITEMS) norm_gather(INPUT(x), OUTPUT(partials), norm_pixels_args args) {
    __local board posted;
    __local float2 exchange[EXCHANGE_SLOTS];
    const band part = find_band(&args, (uint)(get_num_groups(0) - 1 - get_group_id(0)));
    gather_channels(find_seat(&args, part), ADDRESS(x), &posted);
    const sums total = gather_groups(&args, &posted, exchange);
    if (leads_team(&args)) {
        store_partial(ADDRESS(partials), partial_index(&args, part, team_group(&args)), total);
    }
}

KERNEL(ITEMS) norm_apply(NORM_TENSORS, INPUT(partials), norm_pixels_args args) {
    __local float2 exchange[EXCHANGE_SLOTS];
    __local mapping groups[ITEMS];
    const band part = find_band(&args, (uint)get_group_id(0));
    const seat own = find_seat(&args, part);
    uint4 held[PACKETS];
    load_batch(own, ADDRESS(x), 0, true, held);
    const sums total = team_merge_partials(ADDRESS(partials), part.first_group + team_group(&args),
                                           args.norm.partials, 1U << args.team_shift, exchange);
    apply_band(&args, part, own, total, NORM_AFFINE(args), groups, held, ADDRESS(x), ADDRESS(y));
}
