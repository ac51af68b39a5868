/* What all group norm programs share: partial moments in scratch, the kernel that merges them, and
 * the step from a group's moments to a channel's scale and shift. args.h describes the phases. */
#ifndef CL_GROUP_NORM_PHASES_H
#define CL_GROUP_NORM_PHASES_H

#define ACTIVATION_TIER TIER_EVERYWHERE

#include "common/activation.h"
#include "common/floats.h"
#include "group_norm/args.h"
#include "group_norm/subgroup.h"

#ifndef TYPE
#define TYPE TYPE_F32
#endif

#ifndef VIEW
#define VIEW 0
#endif

#define VALUE_BYTES TYPE_BYTES(TYPE)

/* The buffers of the kernels that write the output. Each one more adds to the cost of a launch. */
#if ALL_ACTIVATIONS
#define NORM_TENSORS INPUT(x), OUTPUT(y), INPUT(gamma), INPUT(beta), INPUT(slope)
#define SLOPES ADDRESS(slope)
#else
#define NORM_TENSORS INPUT(x), OUTPUT(y), INPUT(gamma), INPUT(beta)
#define SLOPES 0
#endif
#define NORM_AFFINE(args) make_affine(ADDRESS(gamma), ADDRESS(beta), SLOPES, (args).norm)

INLINE float4 pack_moments(shifted_moments part) {
    return (float4)(part.count, part.origin, part.first, part.second);
}

INLINE shifted_moments unpack_moments(float4 stored) {
    const shifted_moments part = {stored.x, stored.y, stored.z, stored.w};
    return part;
}

INLINE void store_partial(__global uchar *partials, ulong index, shifted_moments part) {
    ((__global float4 *)partials)[index] = pack_moments(part);
}

INLINE shifted_moments load_partial(__global const uchar *partials, ulong index) {
    return unpack_moments(((__global const float4 *)partials)[index]);
}

/* One lane's share of the `count` partial moments of a group. */
INLINE shifted_moments merge_partials(__global const uchar *partials, ulong group, uint count,
                                      uint lane, uint lanes) {
    shifted_moments own = empty_shifted(0.0f);
#pragma unroll 4
    for (uint i = lane; i < count; i += lanes) {
        own = merge_shifted(own, load_partial(partials, group * count + i));
    }
    return own;
}

/* The whole work-group is the subgroup. */
INLINE shifted_moments subgroup_merge_partials(__global const uchar *partials, ulong group,
                                               uint count, __local float2 *exchange) {
    const float pivot = load_partial(partials, group * count).origin;
    const shifted_moments own =
        merge_partials(partials, group, count, get_local_id(0) & (ITEMS - 1), ITEMS);
    return subgroup_moments(own, pivot, ITEMS, exchange);
}

KERNEL(ITEMS) norm_merge(INPUT(partials), OUTPUT(totals), norm_args norm) {
    __local float2 exchange[EXCHANGE_SLOTS];
    const shifted_moments total =
        subgroup_merge_partials(ADDRESS(partials), get_group_id(0), norm.partials, exchange);
    if (get_local_id(0) == 0) {
        store_partial(ADDRESS(totals), get_group_id(0), total);
    }
}

typedef struct affine {
    __global const uchar *gamma;
    __global const uchar *beta;
    __global const uchar *slope;
    norm_args norm;
} affine;

INLINE affine make_affine(__global const uchar *gamma, __global const uchar *beta,
                          __global const uchar *slope, norm_args norm) {
    const affine result = {gamma, beta, slope, norm};
    return result;
}

/* A channel's gamma and beta. */
INLINE float2 load_affine(affine from, ulong channel) {
    return (float2)(load_optional(from.gamma, channel * from.norm.gamma_stride,
                                  from.norm.gamma_type, 1.0f),
                    load_optional(from.beta, channel * from.norm.beta_stride, from.norm.beta_type,
                                  0.0f));
}

INLINE float channel_slope(affine from, ulong channel) {
    return load_slope(from.slope, from.norm.activation, channel);
}

/* Within a group or a channel, y = (x - origin) * scale + shift. */
typedef struct scale_shift {
    float origin;
    float scale;
    float shift;
} scale_shift;

INLINE scale_shift group_scale_shift(shifted_moments total, float eps) {
    const float offset = total.first / total.count;
    const float variance = fmax(fma(-offset, offset, total.second / total.count), 0.0f);
    const float scale = rsqrt(variance + eps);
    const scale_shift result = {total.origin, scale, -offset * scale};
    return result;
}

INLINE scale_shift channel_scale_shift(scale_shift group, float2 gamma_beta) {
    const scale_shift result = {group.origin, group.scale * gamma_beta.x,
                                fma(group.shift, gamma_beta.x, gamma_beta.y)};
    return result;
}

INLINE float apply_scale_shift(scale_shift map, float value) {
    return fma(value - map.origin, map.scale, map.shift);
}

#endif
