/* Whole cache lines, for the long loops of CPU kernels. */
#ifndef CL_COMMON_LINES_H
#define CL_COMMON_LINES_H

#include "common/memory.h"

#define LINE_BYTES 64

/* For loads: an input's lines need not be aligned like the output's. */
typedef struct __attribute__((packed)) unaligned_line {
    uint16 words;
} unaligned_line;

/* Writes past the cache, which saves reading the line first. The address is a multiple of 64. */
INLINE void store_line_streaming(__global void *address, uint16 words) {
#ifdef HAS_NONTEMPORAL_STORE
    __builtin_nontemporal_store(words, (__global uint16 *)address);
#else
    *(__global uint16 *)address = words;
#endif
}

INLINE void write_line(__global void *address, uint16 words, bool streams) {
    if (streams) {
        store_line_streaming(address, words);
    } else {
        *(__global uint16 *)address = words;
    }
}

/* OpenCL's own prefetch does nothing on PoCL. The builtin has no form in SPIR-V, and Mesa's
 * compiler ends the process on meeting it. */
INLINE void prefetch_line(__global const uchar *address) {
#if defined(HAS_NONTEMPORAL_STORE) && (defined(__x86_64__) || defined(__aarch64__))
    __builtin_prefetch((const void *)(size_t)address, 0, 2);
#else
    prefetch(address, 1);
#endif
}

#endif
