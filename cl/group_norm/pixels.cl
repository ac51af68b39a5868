/* Channels-last tensors. A work-group takes a band of whole groups over consecutive pixels;
 * pixel_passes.h has the two passes, and pixel_sums.h the sums between them.
 *
 * norm_whole holds a band in registers and local memory, and so reads it once; of small bands it
 * takes one for each team. In norm_linked several work-groups hold a band together. The other
 * kernels read it twice. */
#define MAILBOXES_AT_ONCE 3

#include "group_norm/mailbox.h"
#include "group_norm/pixel_sums.h"

KERNEL(ITEMS) norm_whole(NORM_TENSORS, norm_pixels_args args) {
    __local channel_stats stats;
    __local float2 exchange[EXCHANGE_SLOTS];
    __local uint4 local_packets[LOCAL_PACKETS];
    const team peers = find_team(1U << args.team_shift);
    const band part = find_team_band(&args, (uint)group_index(args.norm.first_group));
    const item_slice place = find_item_slice(&args, part, peers);
    uint4 held[PACKETS];
    shifted_moments totals[WIDTH];
    gather_item_slice(&args.view, place, ADDRESS(x), held, local_packets, LOCAL_BATCHES, true,
                      totals);
    const group_lane own = find_group_lane(&args, peers);
    const float2 early = first_affine(&args, part, peers, NORM_AFFINE(args));
    fetch_later(&args, peers, true, ADDRESS(x));
    const shifted_moments total = sum_groups(&args, part, peers, own, totals, &stats, exchange);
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

    const group_mailboxes boxes =
        find_mailboxes(ADDRESS(mailboxes), part.first_group + own.group,
                       own.spare ? 0 : args.slices.value, args.norm.stamp);
    retry attempt = begin_retry(part.slice, &missing);
    uint4 held[PACKETS];
    shifted_moments share;
    float pivot;
    float2 early;
    do {
        part = find_band(&args, first + attempt.slice);
        shifted_moments totals[WIDTH];
        gather_item_slice(&args.view, find_item_slice(&args, part, peers), ADDRESS(x), held,
                          local_packets, LOCAL_BATCHES, true, totals);
        fetch_later(&args, peers, false, ADDRESS(x));
        const shifted_moments gathered =
            sum_groups(&args, part, peers, own, totals, &stats, exchange);
        if (own.lane == 0 && !own.spare) {
            publish_moments(boxes, attempt.slice, gathered);
        }
        pivot = gathered.origin;
        /* These loads overlap the wait for the other slices. */
        early = first_affine(&args, part, peers, NORM_AFFINE(args));
        share = collect_moments(&attempt, boxes, own.lanes, &missing);
    } while (!attempt.done);
    const shifted_moments total = group_moments(own, share, pivot, exchange);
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
    shifted_moments totals[WIDTH];
    gather_item_slice(&args.view, find_item_slice(&args, part, peers), ADDRESS(x), held, 0, 0,
                      false, totals);
    const group_lane own = find_group_lane(&args, peers);
    const shifted_moments total = sum_groups(&args, part, peers, own, totals, &stats, exchange);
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
    const float2 early = first_affine(&args, part, peers, NORM_AFFINE(args));
    const ulong group = (part.first_group + own.group) / args.group_parts;
    const uint count = own.spare ? 0 : args.norm.partials;
    const float pivot = own.spare ? 0.0f : load_partial(ADDRESS(partials), group * count).origin;
    const shifted_moments total = group_moments(
        own, merge_partials(ADDRESS(partials), group, count, own.lane, own.lanes), pivot, exchange);
    store_scale_shifts(&args, part, peers, own, total, NORM_AFFINE(args), early, &stats);
    apply_item_slice(&args, part, peers, place, &stats, NORM_AFFINE(args), ADDRESS(x), ADDRESS(y),
                     held, 0, 0);
}
