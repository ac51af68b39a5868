/* Dense planar tensors whose groups are small and not whole packets, as in an instance norm of 7x7
 * planes. planes.cl would move the ends of every group singly. Here a work-group takes a tile of
 * many groups in aligned packets, and keeps it in local memory. A subgroup sums each group there,
 * and leaves a table of each channel's scale and shift. */
#include "common/async_copy.h"
#include "common/divide.h"
#include "group_norm/packets.h"

/* Whether the tile bypasses the registers, so that more work-groups run at once. That pays where
 * the sums, and not memory, are the bound. */
#define COPIES_TILE (DEVICE_PTX_LEVEL >= 80 && TYPE != TYPE_F32)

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

INLINE void copy_packets(__global const uchar *x, uint count, __local uint4 *tile) {
#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        const uint packet = packet_start(i) / WIDTH;
        if (packet_start(i) + WIDTH <= count) {
            async_copy(tile + packet, (__global const uint4 *)x + packet, true);
        }
    }
    ASYNC_COMMIT();
    ASYNC_WAIT(0);
}

INLINE void load_packets(__global const uchar *x, uint count, uint4 held[PACKETS],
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
}

/* Only the tensor's last packet may be cut. Its values are left to the first work-items. */
INLINE void stage_tile(__global const uchar *x, uint count, uint4 held[PACKETS],
                       __local uint4 *tile) {
    if (COPIES_TILE) {
        copy_packets(x, count, tile);
    } else {
        load_packets(x, count, held, tile);
    }
    const uint single = count / WIDTH * WIDTH + (uint)get_local_id(0);
    if (single < count) {
        ((__local cell *)tile)[single] = ((__global const cell *)x)[single];
    }
}

/* A lane's share of the tile's values from `begin` to `end`: whole packets, and singly the few
 * before and after those. */
INLINE shifted_moments sum_share(__local const uint4 *tile, uint begin, uint end, uint lane,
                                 uint lanes, float pivot) {
    const uint first = (begin + WIDTH - 1) / WIDTH, last = end / WIDTH;
    const uint head = first * WIDTH - begin, body = (last - first) * WIDTH;
    shifted_moments own = empty_shifted(pivot);
    if (first + lane < last) {
        float v[WIDTH];
        unpack_values(tile[first + lane], v);
        own.origin = packet_origin(v);
    }
    for (uint i = lane; i < end - begin - body; i += lanes) {
        const uint single = begin + i + (i < head ? 0 : body);
        own = add_value(own, value_of(((__local const cell *)tile)[single]));
    }
    for (uint i = first + lane; i < last; i += lanes) {
        own = add_packet(own, tile[i]);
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

    const uint begin = group * args.group_elements;
    const float pivot = value_of(((__local const cell *)tile)[begin]);
    const shifted_moments total =
        subgroup_moments(sum_share(tile, begin, begin + args.group_elements, lane, lanes, pivot),
                         pivot, lanes, exchange);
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
            const uint4 words = COPIES_TILE ? tile[packet_start(i) / WIDTH] : held[i];
            write_packet(&args, table, packet_start(i), words, ADDRESS(y) + start);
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
