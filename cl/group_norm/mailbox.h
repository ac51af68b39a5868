/* Sums that the slices of a group hand to one another within a launch. Each word says by itself
 * whether it has arrived, so nothing rests on the order in which writes become visible.
 *
 * OpenCL does not promise that other work-groups run meanwhile. So a work-group waits only for a
 * while, and then sums the missing slices itself, with the same code and thus the same bits. */
#ifndef CL_GROUP_NORM_MAILBOX_H
#define CL_GROUP_NORM_MAILBOX_H

#include "group_norm/phases.h"

#ifndef MAILBOXES_AT_ONCE
#define MAILBOXES_AT_ONCE 1 /* that a work-item looks into, before it waits for an answer */
#endif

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
    const uint4 words = min(as_uint4(pack_sums(part)), (uint4)(ABSENT - 1));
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

#define NONE_MISSING UINT_MAX

/* Merges into *total the sums of a few slices from `first` on, `step` apart. Returns one that has
 * not come after that many looks, or NONE_MISSING. */
INLINE uint await_sums(__global uint *mailboxes, uint first, uint step, uint slices, uint looks,
                       sums *total) {
    uint4 words[MAILBOXES_AT_ONCE];
    uint missing;
    do {
#pragma unroll
        for (uint i = 0; i < MAILBOXES_AT_ONCE; i++) {
            words[i] = 0;
            if (first + i * step < slices) {
                words[i] = look_into(mailboxes + 4 * (first + i * step));
            }
        }
        missing = NONE_MISSING;
#pragma unroll
        for (uint i = 0; i < MAILBOXES_AT_ONCE; i++) {
            const uint2 highest = max(words[i].lo, words[i].hi);
            missing = max(highest.x, highest.y) == ABSENT ? first + i * step : missing;
        }
    } while (missing != NONE_MISSING && --looks > 0);
#pragma unroll
    for (uint i = 0; i < MAILBOXES_AT_ONCE; i++) {
        if (first + i * step < slices) {
            *total = merge_sums(*total, unpack_sums(as_float4(words[i])));
        }
    }
    return missing;
}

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
    /* A work-group always finds its own post. */
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint slice = (uint)get_local_id(0) & (team - 1); slice < slices;
         slice += MAILBOXES_AT_ONCE * team) {
        const uint late = await_sums(first, slice, team, slices, job->looks, &own);
        if (late != NONE_MISSING) {
            atomic_min(missing, late);
            break;
        }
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
