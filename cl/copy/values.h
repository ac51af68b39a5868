/* What the fast copies hold between a load and a store: floats if the type changes, else bits. */
#ifndef CL_COPY_VALUES_H
#define CL_COPY_VALUES_H

#include "common/elements.h"
#include "common/floats.h"
#include "common/memory.h"
#include "copy/args.h"

#ifndef INPUT_TYPE
#define INPUT_TYPE TYPE_NONE
#endif
#ifndef OUTPUT_TYPE
#define OUTPUT_TYPE TYPE_NONE
#endif

#define CONVERTS (INPUT_TYPE != OUTPUT_TYPE)
#define INPUT_BYTES (CONVERTS ? TYPE_BYTES(INPUT_TYPE) : ELEMENT_BYTES)
#define OUTPUT_BYTES (CONVERTS ? TYPE_BYTES(OUTPUT_TYPE) : ELEMENT_BYTES)

#if CONVERTS
typedef float value;
#else
typedef element value;
#endif

/* Eight neighbours, at an index that is a multiple of eight. */
typedef union octet {
    value at[8];
    uint4 packets[(sizeof(value) + 1) / 2];
#if CONVERTS
    float8 floats;
#endif
} octet;

INLINE value load_value(__global const uchar *base, ulong index) {
#if CONVERTS
    return load_float(base, index, INPUT_TYPE);
#else
    return ((__global const element *)base)[index];
#endif
}

INLINE void store_value(__global uchar *base, ulong index, value stored) {
#if CONVERTS
    store_float(base, index, stored, OUTPUT_TYPE);
#else
    ((__global element *)base)[index] = stored;
#endif
}

INLINE void load_octet(octet *loaded, __global const uchar *base, ulong index) {
    __global const uchar *address = base + index * INPUT_BYTES;
#if CONVERTS && INPUT_BYTES == 2
    loaded->floats = unpack_eight(load_packet(address), INPUT_TYPE);
#elif INPUT_BYTES <= 2
    /* Shifts, since AMD's compiler leaves a union of such small elements in memory. */
    const uint4 packet =
        INPUT_BYTES == 2 ? load_packet(address) : (uint4)(*(__global const uint2 *)address, 0, 0);
    const uint words[4] = {packet.x, packet.y, packet.z, packet.w};
#pragma unroll
    for (int lane = 0; lane < 8; lane++) {
        loaded->at[lane] = (element)(words[lane * INPUT_BYTES / 4] >> (lane * INPUT_BYTES % 4 * 8));
    }
#else
#pragma unroll
    for (int i = 0; i < INPUT_BYTES / 2; i++) {
        loaded->packets[i] = load_packet(address + 16 * i);
    }
#endif
}

INLINE void store_octet(__global uchar *base, ulong index, const octet *stored) {
    __global uchar *address = base + index * OUTPUT_BYTES;
#if CONVERTS && OUTPUT_BYTES == 2
    store_packet(address, pack_eight(stored->floats, OUTPUT_TYPE));
#elif OUTPUT_BYTES == 1
    const element *at = stored->at;
    *(__global uchar8 *)address = (uchar8)(at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7]);
#elif OUTPUT_BYTES == 2
    store_packet(address, pack_elements(stored->at));
#else
#pragma unroll
    for (int i = 0; i < OUTPUT_BYTES / 2; i++) {
        store_packet(address + 16 * i, stored->packets[i]);
    }
#endif
}

#endif
