/* 16-byte accesses to global memory, at addresses that are multiples of 16. The streaming forms are
 * for data that is not needed again soon; where a device has no such hint they are plain. */
#ifndef CL_COMMON_MEMORY_H
#define CL_COMMON_MEMORY_H

#include "common/kernel.h"

#define SECTOR_BYTES 32

#if DEVICE_IS_CPU && defined(__has_builtin)
#if __has_builtin(__builtin_nontemporal_store)
#define HAS_NONTEMPORAL_STORE 1
#endif
#endif

/* The same address, as a base for many accesses. NVIDIA's compiler otherwise takes it apart again,
 * and redoes its 64-bit sums for each of them. */
INLINE __global void *pinned(__global const void *address) {
#if DEVICE_PTX_LEVEL
    ulong bits = (ulong)address;
    __asm__("" : "+l"(bits));
    return (__global void *)bits;
#else
    return (__global void *)address;
#endif
}

INLINE uint4 load_packet(__global const void *address) { return *(__global const uint4 *)address; }

/* At an address that is only a multiple of `part_bytes`, a constant of 1, 2, 4 or 8. A GPU takes a
 * load for each part, and the cache serves all but the first. */
INLINE uint4 load_unaligned_packet(__global const void *address, uint part_bytes) {
    if (DEVICE_IS_CPU) {
        return as_uint4(vload16(0, (__global const uchar *)address));
    }
    if (part_bytes >= 4) {
        return vload4(0, (__global const uint *)address);
    }
    return part_bytes == 2 ? as_uint4(vload8(0, (__global const ushort *)address))
                           : as_uint4(vload16(0, (__global const uchar *)address));
}

INLINE void store_packet(__global void *address, uint4 words) {
    *(__global uint4 *)address = words;
}

INLINE uint4 load_packet_streaming(__global const void *address) {
#if DEVICE_PTX_LEVEL
    uint x, y, z, w;
    __asm__ volatile("ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                     : "l"((ulong)address));
    return (uint4)(x, y, z, w);
#else
    return load_packet(address);
#endif
}

/* Starts these bytes on their way into a GPU's last cache. */
INLINE void fetch_packet(__global const void *address) {
#if DEVICE_PTX_LEVEL
    __asm__ volatile("prefetch.global.L2 [%0];" : : "l"((ulong)address));
#else
    prefetch((__global const uchar *)address, 1);
#endif
}

/* The same for consecutive packets. `lanes` work-items share the call. Hopper's copy
 * engine needs only one of them, which does not wait while the requests queue. */
INLINE void fetch_packets(__global const uchar *first, uint packets, uint lane, uint lanes) {
#if DEVICE_PTX_LEVEL >= 90
    if (lane == 0 && packets > 0) {
        __asm__ volatile("cp.async.bulk.prefetch.L2.global [%0], %1;"
                         :
                         : "l"((ulong)first), "r"(packets * VEC16_BYTES));
    }
#else
    for (uint i = lane * SECTOR_BYTES; i < packets * VEC16_BYTES; i += lanes * SECTOR_BYTES) {
        fetch_packet(first + i);
    }
#endif
}

/* For the sector in which a span of stores begins or ends. A GPU writes part of a sector to memory
 * much faster if the rest is in its cache. */
INLINE void fetch_cut_sector(__global const void *edge, bool is_edge) {
    const uint within = (uint)(size_t)edge % SECTOR_BYTES;
    if (!DEVICE_IS_CPU && is_edge && within != 0) {
        fetch_packet((__global const uchar *)edge - within);
    }
}

/* On a CPU this skips the read of the cache line, and pays only if whole lines are written. */
INLINE void store_packet_streaming(__global void *address, uint4 words) {
#if DEVICE_PTX_LEVEL
    __asm__ volatile("st.global.cs.v4.u32 [%0], {%1, %2, %3, %4};"
                     :
                     : "l"((ulong)address), "r"(words.x), "r"(words.y), "r"(words.z), "r"(words.w));
#elif defined(HAS_NONTEMPORAL_STORE)
    __builtin_nontemporal_store(words, (__global uint4 *)address);
#else
    store_packet(address, words);
#endif
}

#endif
