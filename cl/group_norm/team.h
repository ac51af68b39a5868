/* Totals over a team: a power of two of neighbouring work-items. All the work-items of a group
 * call these together, with teams of one size. The order of the additions is fixed. */
#ifndef CL_GROUP_NORM_TEAM_H
#define CL_GROUP_NORM_TEAM_H

#include "group_norm/sums.h"

#ifndef ITEMS
#define ITEMS 256
#endif

/* In place, one work-item overwrites the pivot that all have read. */
#define TEAM_FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#if DEVICE_PTX_LEVEL

#define WARP 32U
#define EXCHANGE_SLOTS (2 * ITEMS / WARP)

INLINE float shuffle_across(float value, uint distance) {
    float other;
    __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, -1;"
                     : "=f"(other)
                     : "f"(value), "r"(distance));
    return other;
}

INLINE float2 warp_sum(float2 own, uint lanes) {
#pragma unroll
    for (uint distance = 1; distance < WARP; distance *= 2) {
        if (distance < lanes) {
            own += (float2)(shuffle_across(own.x, distance), shuffle_across(own.y, distance));
        }
    }
    return own;
}

/* Two sums in a row use different slots, which saves a barrier. */
INLINE float2 team_sum(float2 own, uint team, __local float2 *exchange, uint round) {
    const uint item = (uint)get_local_id(0);
    __local float2 *slots = exchange + round * (ITEMS / WARP);
    own = warp_sum(own, team);
    if (item % WARP == 0) {
        slots[item / WARP] = own;
    }
    barrier(TEAM_FENCES);
    if (team <= WARP) {
        return own;
    }
    const uint warps = team / WARP;
    return warp_sum(slots[(item / WARP & -warps) + (item & (warps - 1))], warps);
}

#else

#define TEAM_LEADERS 16U
#define EXCHANGE_SLOTS ITEMS

INLINE float2 sum_slots(__local const float2 *slots, uint end, uint step) {
    float2 total = 0.0f;
    for (uint i = 0; i < end; i += step) {
        total += slots[i];
    }
    return total;
}

/* A few leaders each add up a share of the team, then everybody adds up the leaders. */
INLINE float2 team_sum(float2 own, uint team, __local float2 *exchange, uint round) {
    const uint item = (uint)get_local_id(0);
    const uint lane = item & (team - 1);
    const uint leaders = min(team, TEAM_LEADERS);
    if (round > 0) {
        barrier(TEAM_FENCES);
    }
    exchange[item] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < leaders) {
        exchange[item] = sum_slots(exchange + item, team, leaders);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return sum_slots(exchange + (item - lane), leaders, 1);
}

#endif

/* Finds the mean, then adds up the sums about it. `pivot`, the same for the whole team, is a value
 * or a partial mean of the group: it makes the mean of a constant group exact. It holds a
 * barrier, and two calls need another between them. */
INLINE sums team_total(sums own, float pivot, uint team, __local float2 *exchange) {
    const float2 rough =
        team_sum((float2)(own.count, move_origin(own, pivot).first), team, exchange, 0);
    const float origin = fma(rough.y, native_recip(fmax(rough.x, 1.0f)), pivot);
    own = move_origin(own, origin);
    const float2 fine = team_sum((float2)(own.first, own.second), team, exchange, 1);
    const sums total = {rough.x, origin, fine.x, fine.y};
    return total;
}

#endif
