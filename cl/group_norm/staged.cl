/* Dense planar tensors whose groups are small and not whole packets, as in an instance norm of 7x7
 * planes. planes.cl would move the ends of every group singly. Here a work-group takes a tile of
 * many groups in aligned packets, and keeps it in registers and in local memory. A subgroup sums
 * each group there, and leaves a table of each channel's scale and shift. */
#include "common/divide.h"
#include "group_norm/packets.h"

/* A value is as wide as this in local memory. */
#if TYPE == TYPE_F32
typedef uint cell;
#else
typedef ushort cell;
#endif

INLINE float value_of(cell bits) {
    return TYPE == TYPE_F32 ? as_float((uint)bits) : unpack_pair(bits, TYPE).x;
}

/* Of a work-item's packet in the tile. */
INLINE uint packet_start(uint i) { return (i * ITEMS + (uint)get_local_id(0)) * WIDTH; }

/* Only the tensor's last packet may be cut. Its values are left to the first work-items. */
INLINE void stage_tile(__global const uchar *x, uint count, uint4 held[PACKETS],
                       __local uint4 *tile) {
#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        held[i] = 0;
        if (packet_start(i) + WIDTH <= count) {
            held[i] = load_words(x + packet_start(i) * VALUE_BYTES, true);
        }
    }
#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        if (packet_start(i) + WIDTH <= count) {
            tile[packet_start(i) / WIDTH] = held[i];
        }
    }
    const uint single = count / WIDTH * WIDTH + (uint)get_local_id(0);
    if (single < count) {
        ((__local cell *)tile)[single] = ((__global const cell *)x)[single];
    }
}

/* A lane's share of a group. Its origin is the mean of every fourth value, which is within two
 * standard deviations of the mean of all. */
INLINE shifted_moments sum_share(__local const cell *group, uint count, uint lane, uint lanes,
                                 float pivot) {
    shifted_moments rough = empty_shifted(pivot);
#pragma unroll 4
    for (uint i = lane; i < count; i += 4 * lanes) {
        rough = add_value(rough, value_of(group[i]));
    }
    shifted_moments own = empty_shifted(recentre(rough).origin);
#pragma unroll 4
    for (uint i = lane; i < count; i += lanes) {
        own = add_value(own, value_of(group[i]));
    }
    return own;
}

/* An entry is a channel's origin, scale, shift and slope. */
INLINE float apply_entry(float4 entry, float value) {
    return fma(value - entry.x, entry.y, entry.z);
}

/* A plane has WIDTH values or more, so a packet touches two channels at most. */
INLINE void write_packet(const norm_planes_args *args, __local const float4 *table, uint start,
                         uint4 words, __global uchar *y) {
    uint plane = start;
    const uint left = args->plane.value - split_off(&plane, args->plane);
    const float4 first = table[plane], last = table[plane + (left < WIDTH)];
    float v[WIDTH], slopes[WIDTH];
    unpack_values(words, v);
#pragma unroll
    for (uint j = 0; j < WIDTH; j++) {
        v[j] = j < left ? apply_entry(first, v[j]) : apply_entry(last, v[j]);
        slopes[j] = j < left ? first.w : last.w;
    }
    activate_packet(v, slopes, args->norm.activation);
    store_values(y + start * VALUE_BYTES, v);
}

KERNEL(ITEMS) norm_whole(NORM_TENSORS, norm_planes_args args) {
    __local uint4 tile[PACKETS * ITEMS];
    __local float4 table[NORM_TABLE_CHANNELS * ITEMS];
    __local float2 exchange[EXCHANGE_SLOTS];
    const uint first_group = (uint)group_index(args.norm.first_group) * args.joined_groups;
    const uint groups = min(args.joined_groups, args.all_slices - first_group);
    const uint count = groups * args.group_elements;
    const ulong start = (ulong)first_group * args.group_elements * VALUE_BYTES;

    /* Spare subgroups repeat the last group. */
    const uint item = (uint)get_local_id(0);
    const uint lanes = 1U << args.subgroup_shift, lane = item & (lanes - 1);
    const uint group = min(item >> args.subgroup_shift, groups - 1);
    uint sample = first_group + group;
    const uint channel = split_off(&sample, args.groups) * args.group_channels;
    const affine weights = NORM_AFFINE(args);
    const float2 early = load_affine(weights, channel + min(lane, args.group_channels - 1));

    uint4 held[PACKETS];
    stage_tile(ADDRESS(x) + start, count, held, tile);
    barrier(CLK_LOCAL_MEM_FENCE);

    __local const cell *values = (__local const cell *)tile + group * args.group_elements;
    const float pivot = value_of(values[0]);
    const shifted_moments total = subgroup_moments(
        sum_share(values, args.group_elements, lane, lanes, pivot), pivot, lanes, exchange);
    const scale_shift whole = group_scale_shift(total, args.norm.eps);
    for (uint i = lane; i < args.group_channels && group == item >> args.subgroup_shift;
         i += lanes) {
        const scale_shift map =
            channel_scale_shift(whole, i == lane ? early : load_affine(weights, channel + i));
        table[group * args.group_channels + i] =
            (float4)(map.origin, map.scale, map.shift, channel_slope(weights, channel + i));
    }
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        if (packet_start(i) + WIDTH <= count) {
            write_packet(&args, table, packet_start(i), held[i], ADDRESS(y) + start);
        }
    }
    const uint single = count / WIDTH * WIDTH + item;
    if (single < count) {
        const float4 entry = table[divide(single, args.plane)];
        const float value = apply_entry(entry, value_of(((__local const cell *)tile)[single]));
        store_float(ADDRESS(y) + start, single, activate(value, entry.w, args.norm.activation),
                    TYPE);
    }
}
