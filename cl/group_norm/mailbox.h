/* The exchange of moments between the work-groups of one launch that share a group. Each slice has
 * a mailbox in scratch. Its work-group writes four words of moments there, and the same words
 * exclusive-ored with the run's stamp. The others poll until each pair of words gives the stamp. So
 * nothing has to clear the mailboxes, and nothing rests on the order in which writes become
 * visible.
 *
 * OpenCL does not promise that other work-groups run meanwhile. So a work-group gives up after
 * MAX_POLLS, and computes the missing moments itself, with the same code and thus the same bits. */
#ifndef CL_GROUP_NORM_MAILBOX_H
#define CL_GROUP_NORM_MAILBOX_H

#include "group_norm/phases.h"

#ifndef MAILBOXES_AT_ONCE
#define MAILBOXES_AT_ONCE 1 /* that a work-item polls together */
#endif

/* Far more than it takes a work-group that is running to publish. */
#define MAX_POLLS 512U

/* These two bypass the caches that other work-groups do not share. */
INLINE void store_shared_words(__global uchar *address, uint4 words) {
#if DEVICE_PTX_LEVEL
    __asm__ volatile("st.volatile.global.v4.u32 [%0], {%1, %2, %3, %4};"
                     :
                     : "l"((ulong)address), "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w)
                     : "memory");
#else
    __global uint *first = (__global uint *)address;
    atomic_xchg(first, words.x);
    atomic_xchg(first + 1, words.y);
    atomic_xchg(first + 2, words.z);
    atomic_xchg(first + 3, words.w);
#endif
}

INLINE uint4 load_shared_words(__global uchar *address) {
#if DEVICE_PTX_LEVEL
    uint x, y, z, w;
    __asm__ volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "l"((ulong)address)
                     : "memory");
    return (uint4)(x, y, z, w);
#else
    __global uint *first = (__global uint *)address;
    return (uint4)(atomic_or(first, 0U), atomic_or(first + 1, 0U), atomic_or(first + 2, 0U),
                   atomic_or(first + 3, 0U));
#endif
}

/* The mailboxes of one group's slices. */
typedef struct group_mailboxes {
    __global uchar *first;
    uint slices;
    uint4 stamp;
} group_mailboxes;

INLINE group_mailboxes find_mailboxes(__global uchar *scratch, ulong group, uint slices,
                                      run_stamp stamp) {
    const group_mailboxes found = {scratch + group * slices * NORM_MAILBOX_BYTES, slices,
                                   (uint4)(stamp.low, stamp.high, stamp.low, stamp.high)};
    return found;
}

INLINE void publish_moments(group_mailboxes boxes, uint slice, shifted_moments part) {
    __global uchar *mailbox = boxes.first + slice * NORM_MAILBOX_BYTES;
    const uint4 words = as_uint4(pack_moments(part));
    store_shared_words(mailbox, words);
    store_shared_words(mailbox + VEC16_BYTES, words ^ boxes.stamp);
}

#define NONE_MISSING UINT_MAX

/* Merges into *total the moments of a few slices from `first` on, `step` apart. Returns one that
 * has not come after that many polls, or NONE_MISSING. */
INLINE uint await_moments(group_mailboxes boxes, uint first, uint step, uint polls,
                          shifted_moments *total) {
    uint4 words[MAILBOXES_AT_ONCE];
    uint missing;
    do {
        uint4 stamped[MAILBOXES_AT_ONCE];
#pragma unroll
        for (uint i = 0; i < MAILBOXES_AT_ONCE; i++) {
            words[i] = 0;
            stamped[i] = boxes.stamp;
            if (first + i * step < boxes.slices) {
                __global uchar *mailbox = boxes.first + (first + i * step) * NORM_MAILBOX_BYTES;
                words[i] = load_shared_words(mailbox);
                stamped[i] = load_shared_words(mailbox + VEC16_BYTES);
            }
        }
        missing = NONE_MISSING;
#pragma unroll
        for (uint i = 0; i < MAILBOXES_AT_ONCE; i++) {
            const uint4 wrong = words[i] ^ stamped[i] ^ boxes.stamp;
            missing = (wrong.x | wrong.y | wrong.z | wrong.w) != 0 ? first + i * step : missing;
        }
    } while (missing != NONE_MISSING && --polls > 0);
#pragma unroll
    for (uint i = 0; i < MAILBOXES_AT_ONCE; i++) {
        if (first + i * step < boxes.slices) {
            *total = merge_shifted(*total, unpack_moments(as_float4(words[i])));
        }
    }
    return missing;
}

/* The state of a work-group's loop: load a slice, publish its moments, collect all. As a rule one
 * round does it. Otherwise each missing slice takes a round, and a last one reloads its own. */
typedef struct retry {
    uint own;
    uint slice; /* the one to load in this round */
    uint polls;
    bool done;
} retry;

INLINE retry begin_retry(uint own, __local uint *missing) {
    if (get_local_id(0) == 0) {
        *missing = NONE_MISSING;
    }
    const retry first = {own, own, MAX_POLLS, false};
    return first;
}

/* Ends a round, which must have held a barrier. Returns this lane's share of the moments. */
INLINE shifted_moments collect_moments(retry *attempt, group_mailboxes boxes, uint lanes,
                                       __local uint *missing) {
    shifted_moments own = empty_shifted(0.0f);
    /* A work-group always sees what it has published itself. */
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint slice = (uint)get_local_id(0) & (lanes - 1); slice < boxes.slices;
         slice += MAILBOXES_AT_ONCE * lanes) {
        const uint late = await_moments(boxes, slice, lanes, attempt->polls, &own);
        if (late != NONE_MISSING) {
            atomic_min(missing, late);
            break;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint absent = *missing;
    attempt->done = absent == NONE_MISSING && attempt->slice == attempt->own;
    attempt->slice = absent == NONE_MISSING ? attempt->own : absent;
    attempt->polls = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        *missing = NONE_MISSING;
    }
    return own;
}

#endif
