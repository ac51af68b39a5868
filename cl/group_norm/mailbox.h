/* Sums that the slices of a group hand to one another within a launch. Each word says by itself
 * whether it has arrived, so nothing rests on the order in which writes become visible.
 *
 * OpenCL does not promise that other work-groups run meanwhile. So a work-group waits only for a
 * while, and then sums the missing slices itself, with the same code and thus the same bits. */
#ifndef CL_GROUP_NORM_MAILBOX_H
#define CL_GROUP_NORM_MAILBOX_H

#include "group_norm/phases.h"

#define ABSENT 0xffffffffU /* a NaN; posting turns it into another */
/* The looks into a mailbox before giving up: far more than a neighbour that is running needs. */
#define PATIENCE 512U

KERNEL(ITEMS) norm_clear(OUTPUT(mailboxes), ulong count) {
    if (get_global_id(0) < count) {
        ((__global uint4 *)ADDRESS(mailboxes))[get_global_id(0)] = ABSENT;
    }
}

INLINE void post_sums(__global uchar *mailboxes, ulong index, sums part) {
    __global uint *mailbox = (__global uint *)(mailboxes + index * NORM_PARTIAL_BYTES);
    const uint4 words = min(as_uint4((float4)(part.count, part.origin, part.first, part.second)),
                            (uint4)(ABSENT - 1));
#if DEVICE_PTX_LEVEL
    __asm__ volatile("st.volatile.global.v4.u32 [%0], {%1, %2, %3, %4};"
                     :
                     : "l"((ulong)mailbox), "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w)
                     : "memory");
#else
    atomic_xchg(mailbox, words.x);
    atomic_xchg(mailbox + 1, words.y);
    atomic_xchg(mailbox + 2, words.z);
    atomic_xchg(mailbox + 3, words.w);
#endif
}

INLINE uint4 look_into(__global uint *mailbox) {
#if DEVICE_PTX_LEVEL
    uint x, y, z, w;
    __asm__ volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "l"((ulong)mailbox)
                     : "memory");
    return (uint4)(x, y, z, w);
#else
    return (uint4)(atomic_or(mailbox, 0U), atomic_or(mailbox + 1, 0U), atomic_or(mailbox + 2, 0U),
                   atomic_or(mailbox + 3, 0U));
#endif
}

/* Returns false if the sums have not come after that many looks. */
INLINE bool await_sums(__global uint *mailbox, uint looks, sums *part) {
    uint4 words;
    bool arrived;
    do {
        words = look_into(mailbox);
        arrived = max(max(words.x, words.y), max(words.z, words.w)) != ABSENT;
    } while (!arrived && --looks > 0);
    const sums found = {as_float(words.x), as_float(words.y), as_float(words.z), as_float(words.w)};
    *part = found;
    return arrived;
}

#define NONE_MISSING UINT_MAX

/* A work-group goes round until all sums have come and it holds its own slice: once, as a rule. */
typedef struct errand {
    uint own;
    uint slice; /* the one to sum in this round */
    uint looks;
    bool done;
} errand;

INLINE errand begin_errand(uint own, __local uint *missing) {
    if (get_local_id(0) == 0) {
        *missing = NONE_MISSING;
    }
    const errand first = {own, own, PATIENCE, false};
    return first;
}

/* Ends a round, which must have held a barrier. Returns this lane's share of the group's sums. */
INLINE sums collect_sums(errand *job, __global uchar *mailboxes, ulong group, uint slices,
                         uint team, __local uint *missing) {
    __global uint *first = (__global uint *)(mailboxes + group * slices * NORM_PARTIAL_BYTES);
    sums own = empty_sums(0.0f);
    sums part;
    /* A work-group always finds its own post. */
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint slice = (uint)get_local_id(0) & (team - 1); slice < slices; slice += team) {
        if (!await_sums(first + 4 * slice, job->looks, &part)) {
            atomic_min(missing, slice);
            break;
        }
        own = merge_sums(own, part);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint absent = *missing;
    job->done = absent == NONE_MISSING && job->slice == job->own;
    job->slice = absent == NONE_MISSING ? job->own : absent;
    job->looks = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        *missing = NONE_MISSING;
    }
    return own;
}

#endif
