/* Planar tensors; plane_passes.h has the two passes. A group is one segment of memory, or with VIEW
 * rows at any pitch, as view_packets.h describes.
 *
 * In norm_whole a subgroup holds a group in registers and local memory, and so reads it once. In
 * norm_linked several work-groups hold it together. The other kernels read it twice. */
#include "group_norm/mailbox.h"
#include "group_norm/plane_passes.h"

KERNEL(ITEMS) norm_whole(NORM_TENSORS, norm_planes_args args) {
    __local float2 exchange[EXCHANGE_SLOTS];
    __local float2 table[TABLE_SLOTS];
    __local uint4 local_packets[LOCAL_PACKETS];
    const uint subgroup_shift = args.subgroup_shift;
    const group_slice own =
        find_slice(&args, (uint)group_index(args.norm.first_group), subgroup_shift, ADDRESS(y));
    const uint batches = batch_count(own, subgroup_shift);
    __local const float2 *part = fill_table(&args, own, NORM_AFFINE(args), table);
    uint4 held[PACKETS];
    const shifted_moments total = gather_slice(&args, subgroup_shift, own, batches, ADDRESS(x),
                                               held, local_packets, LOCAL_BATCHES, true, exchange);
    apply_slice(&args, own, batches, total, NORM_AFFINE(args), part, ADDRESS(x), ADDRESS(y), held,
                local_packets, LOCAL_BATCHES);
}

KERNEL(ITEMS) norm_linked(NORM_TENSORS, OUTPUT(mailboxes), norm_planes_args args) {
    __local float2 exchange[EXCHANGE_SLOTS];
    __local float2 table[TABLE_SLOTS];
    __local uint4 local_packets[LOCAL_PACKETS];
    __local uint missing;
    const uint index = (uint)get_group_id(0);
    group_slice own = find_slice(&args, index, WORK_GROUP_SHIFT, ADDRESS(y));
    const uint first = own.group * args.slices.value;
    __local const float2 *part = fill_table(&args, own, NORM_AFFINE(args), table);

    const group_mailboxes boxes =
        find_mailboxes(ADDRESS(mailboxes), own.group, args.slices.value, args.norm.stamp);
    retry attempt = begin_retry(index - first, &missing);
    uint4 held[PACKETS];
    shifted_moments share;
    float pivot;
    do {
        own = find_slice(&args, first + attempt.slice, WORK_GROUP_SHIFT, ADDRESS(y));
        const shifted_moments gathered =
            gather_slice(&args, WORK_GROUP_SHIFT, own, batch_count(own, WORK_GROUP_SHIFT),
                         ADDRESS(x), held, local_packets, LOCAL_BATCHES, true, exchange);
        if (own.lane == 0) {
            publish_moments(boxes, attempt.slice, gathered);
        }
        pivot = gathered.origin;
        share = collect_moments(&attempt, boxes, ITEMS, &missing);
    } while (!attempt.done);
    apply_slice(&args, own, batch_count(own, WORK_GROUP_SHIFT),
                subgroup_moments(share, pivot, ITEMS, exchange), NORM_AFFINE(args), part,
                ADDRESS(x), ADDRESS(y), held, local_packets, LOCAL_BATCHES);
}

/* Goes backwards, so that norm_apply starts with what is still in the cache. */
KERNEL(ITEMS) norm_gather(INPUT(x), OUTPUT(partials), norm_planes_args args) {
    __local float2 exchange[EXCHANGE_SLOTS];
    const uint index = args.all_slices - 1 - (uint)get_group_id(0);
    const group_slice own = find_slice(&args, index, WORK_GROUP_SHIFT, 0);
    uint4 held[PACKETS];
    const shifted_moments total =
        gather_slice(&args, WORK_GROUP_SHIFT, own, batch_count(own, WORK_GROUP_SHIFT), ADDRESS(x),
                     held, 0, 0, false, exchange);
    if (own.lane == 0) {
        store_partial(ADDRESS(partials), index, total);
    }
}

KERNEL(ITEMS) norm_apply(NORM_TENSORS, INPUT(partials), norm_planes_args args) {
    __local float2 exchange[EXCHANGE_SLOTS];
    __local float2 table[TABLE_SLOTS];
    const group_slice own = find_slice(&args, (uint)get_group_id(0), WORK_GROUP_SHIFT, ADDRESS(y));
    uint4 held[PACKETS];
    load_batch(&args, own, ADDRESS(x), 0, true, held);
    __local const float2 *part = fill_table(&args, own, NORM_AFFINE(args), table);
    const shifted_moments total =
        subgroup_merge_partials(ADDRESS(partials), own.group, args.norm.partials, exchange);
    apply_slice(&args, own, batch_count(own, WORK_GROUP_SHIFT), total, NORM_AFFINE(args), part,
                ADDRESS(x), ADDRESS(y), held, 0, 0);
}
