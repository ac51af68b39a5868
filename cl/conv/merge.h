/* The step between the sums and the output: a work-group merges one plane's partial moments, in a
 * fixed order, and writes the plane's terms. */
#ifndef CL_CONV_MERGE_H
#define CL_CONV_MERGE_H

#include "common/moments.h"
#include "conv/terms.h"

#define MERGE_ITEMS MERGE_ITEMS_FOR(DEVICE_IS_CPU)

KERNEL(MERGE_ITEMS)
conv_merge(INPUT(partials), INPUT(bias), INPUT(gamma), INPUT(beta), OUTPUT(terms),
           merge_args args) {
    __local moments exchange[MERGE_ITEMS];
    __global const moments *all = (__global const moments *)ADDRESS(partials);
    for (long plane = get_group_id(0); plane < args.planes; plane += get_num_groups(0)) {
        const long c = plane % args.channels;
        plane_terms result =
            terms_without_norm(ADDRESS(bias), ADDRESS(gamma), ADDRESS(beta), args.affine, c);
        moments total = make_moments(0.0f, 0.0f, 0.0f);
#pragma unroll 4
        for (long part = get_local_id(0); part < args.partials; part += MERGE_ITEMS) {
            total = merge_moments(total, all[plane * args.partials + part]);
        }
        total = merge_group_moments(total, exchange, MERGE_ITEMS);
        if (args.partials > 0) {
            /* The norm cancels a finite bias; any other spoils the plane. */
            result.centre = isfinite(result.centre) ? total.mean : NAN;
            result.gain *= inverse_deviation(total, args.eps);
        }
        if (get_local_id(0) == 0) {
            const long dealt = plane / args.channels * DEALT_CHANNELS(args.channels) +
                               dealt_channel((int)c, (int)args.channels);
            ((__global plane_terms *)ADDRESS(terms))[args.dealt ? dealt : plane] = result;
        }
    }
}

#endif
