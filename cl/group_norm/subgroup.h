/* Reductions over a subgroup: `lanes` neighbouring work-items, a power of two up to the whole
 * work-group. It need not be a warp or an OpenCL sub-group. All of a work-group call
 * subgroup_moments together, with the same `lanes`. The order of the additions is fixed, so every
 * run gives the same bits. */
#ifndef CL_GROUP_NORM_SUBGROUP_H
#define CL_GROUP_NORM_SUBGROUP_H

#include "common/shifted_moments.h"
#include "common/warp.h"

#ifndef ITEMS
#define ITEMS 256
#endif

/* In place, one work-item overwrites the pivot that all have read. */
#define SUBGROUP_FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

/* subgroup_moments finds the mean, then adds up the moments about it. `pivot`, the same for the
 * whole subgroup, is a value or a partial mean of the group: it makes the mean of a constant group
 * exact. It holds a barrier, and two calls need another between them. */

INLINE float2 rough_sums(shifted_moments own, float pivot) {
    return (float2)(own.count, move_origin(own, pivot).first);
}

INLINE float rough_mean(float2 sums, float pivot) {
    return fma(sums.y, native_recip(fmax(sums.x, 1.0f)), pivot);
}

#if defined(WARP) && ITEMS >= WARP

#define HAS_WARP_MOMENTS 1
#define EXCHANGE_SLOTS (2 * ITEMS / WARP)

INLINE float2 warp_sum(float2 own, uint lanes) {
    for (uint distance = 1; distance < lanes; distance *= 2) {
        own += (float2)(shuffle_across(own.x, distance), shuffle_across(own.y, distance));
    }
    return own;
}

/* For up to WARP lanes. It has no barrier, so a warp may skip it. */
INLINE shifted_moments warp_moments(shifted_moments own, float pivot, uint lanes) {
    const float2 rough = warp_sum(rough_sums(own, pivot), lanes);
    own = move_origin(own, rough_mean(rough, pivot));
    const float2 fine = warp_sum((float2)(own.first, own.second), lanes);
    const shifted_moments total = {rough.x, own.origin, fine.x, fine.y};
    return total;
}

INLINE shifted_moments read_warp(__local const float2 *exchange, uint warp) {
    const float2 rough = exchange[2 * warp], fine = exchange[2 * warp + 1];
    const shifted_moments part = {rough.x, rough.y, fine.x, fine.y};
    return part;
}

INLINE shifted_moments subgroup_moments(shifted_moments own, float pivot, uint lanes,
                                        __local float2 *exchange) {
    const uint item = (uint)get_local_id(0), warp = item / WARP, warps = lanes / WARP;
    if (lanes <= WARP) {
        own = warp_moments(own, pivot, lanes);
        barrier(SUBGROUP_FENCES);
        return own;
    }
    own = warp_moments(own, pivot, WARP);
    if (item % WARP == 0) {
        exchange[2 * warp] = (float2)(own.count, own.origin);
        exchange[2 * warp + 1] = (float2)(own.first, own.second);
    }
    barrier(SUBGROUP_FENCES);
    const uint readers = min(warps, (uint)WARP);
    const uint first = (warp & -warps) + (item & (readers - 1));
    own = read_warp(exchange, first);
    /* With more warps than lanes, a lane takes every WARP-th. */
    for (uint later = WARP; ITEMS > WARP * WARP && later < warps; later += WARP) {
        own = merge_shifted(own, read_warp(exchange, first + later));
    }
    return warp_moments(own, pivot, readers);
}

#else

#define LEADERS 16U
#define EXCHANGE_SLOTS ITEMS

INLINE float2 sum_slots(__local const float2 *slots, uint end, uint step) {
    float2 total = 0.0f;
    for (uint i = 0; i < end; i += step) {
        total += slots[i];
    }
    return total;
}

/* Lane i < leaders adds up lanes i, i + leaders and so on. Then every lane adds up those results.
 */
INLINE float2 subgroup_sum(float2 own, uint lanes, __local float2 *exchange) {
    const uint item = (uint)get_local_id(0);
    const uint lane = item & (lanes - 1);
    const uint leaders = min(lanes, LEADERS);
    exchange[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < leaders) {
        exchange[item] = sum_slots(exchange + item, lanes, leaders);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return sum_slots(exchange + (item - lane), leaders, 1);
}

INLINE shifted_moments subgroup_moments(shifted_moments own, float pivot, uint lanes,
                                        __local float2 *exchange) {
    const float2 rough = subgroup_sum(rough_sums(own, pivot), lanes, exchange);
    own = move_origin(own, rough_mean(rough, pivot));
    barrier(SUBGROUP_FENCES);
    const float2 fine = subgroup_sum((float2)(own.first, own.second), lanes, exchange);
    const shifted_moments total = {rough.x, own.origin, fine.x, fine.y};
    return total;
}

#endif

#endif
