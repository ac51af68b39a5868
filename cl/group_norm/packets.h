/* A packet is the values of one access to global memory: WIDTH of them, which is 16 bytes where
 * the tensors' alignment allows. */
#ifndef CL_GROUP_NORM_PACKETS_H
#define CL_GROUP_NORM_PACKETS_H

#include "common/memory.h"
#include "group_norm/phases.h"

#ifndef WIDTH
#define WIDTH (VEC16_BYTES / VALUE_BYTES)
#endif
#define PACKET_BYTES (WIDTH * VALUE_BYTES)
#ifndef PACKETS
#define PACKETS 4
#endif
#ifndef AHEAD
#define AHEAD 0 /* the batches that a work-group fetches for a later one */
#endif
#ifndef LOCAL_BATCHES
#define LOCAL_BATCHES 0
#endif

/* A work-item loads a batch of PACKETS packets at a time. Batch 0 stays in its registers, and the
 * next LOCAL_BATCHES batches in local memory. */
#define LOCAL_PACKETS (LOCAL_BATCHES > 0 ? LOCAL_BATCHES * PACKETS * ITEMS : 1)

INLINE void store_local_batch(__local uint4 *local_packets, uint batch, const uint4 held[PACKETS]) {
#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        local_packets[((batch - 1) * PACKETS + i) * ITEMS + (uint)get_local_id(0)] = held[i];
    }
}

INLINE void load_local_batch(__local const uint4 *local_packets, uint batch, uint4 held[PACKETS]) {
#pragma unroll
    for (uint i = 0; i < PACKETS; i++) {
        held[i] = local_packets[((batch - 1) * PACKETS + i) * ITEMS + (uint)get_local_id(0)];
    }
}

INLINE uint4 load_words(__global const uchar *address, bool last_use) {
#if PACKET_BYTES == 2
    return (uint4)(*(__global const ushort *)address);
#elif PACKET_BYTES == 4
    return (uint4)(*(__global const uint *)address);
#elif PACKET_BYTES == 8
    return (uint4)(*(__global const uint2 *)address, (uint2)0);
#else
    return last_use ? load_packet_streaming(address) : load_packet(address);
#endif
}

INLINE void unpack_values(uint4 words, float values[WIDTH]) {
    const float8 wide =
        TYPE == TYPE_F32 ? (float8)(as_float4(words), (float4)0.0f) : unpack_eight(words, TYPE);
    const float all[8] = {wide.s0, wide.s1, wide.s2, wide.s3, wide.s4, wide.s5, wide.s6, wide.s7};
#pragma unroll
    for (int i = 0; i < WIDTH; i++) {
        values[i] = all[i];
    }
}

/* An origin for sums: the mean of four values. Added in pairs, equal values give exactly
 * themselves. */
INLINE float packet_origin(const float *v) {
    return fma(v[0], 0.25f, v[1] * 0.25f) + fma(v[2], 0.25f, v[3] * 0.25f);
}

/* The count takes one addition, and not one for each value. */
INLINE shifted_moments add_packet(shifted_moments to, uint4 words) {
    const float count = to.count + WIDTH;
    float v[WIDTH];
    unpack_values(words, v);
#pragma unroll
    for (int j = 0; j < WIDTH; j++) {
        to = add_value(to, v[j]);
    }
    to.count = count;
    return to;
}

/* Where a GPU has an instruction for tanh, SiLU as h + h tanh(h) with h = x / 2 is cheaper, and
 * good enough to round to 16 bits. */
INLINE void activate_packet(float values[WIDTH], const float slopes[WIDTH],
                            activation_args activation) {
#if DEVICE_PTX_LEVEL >= 75 && TYPE != TYPE_F32
    if (activation.kind == ACTIVATION_SILU) {
#pragma unroll
        for (int i = 0; i < WIDTH; i++) {
            const float half_value = 0.5f * values[i];
            float gate;
            __asm__("tanh.approx.f32 %0, %1;" : "=f"(gate) : "f"(half_value));
            values[i] = fma(half_value, gate, half_value);
        }
        return;
    }
#endif
    activate_values(values, slopes, WIDTH, activation);
}

INLINE void store_values(__global uchar *address, const float v[WIDTH]) {
#if WIDTH == 1
    store_float(address, 0, v[0], TYPE);
#elif TYPE == TYPE_F32 && WIDTH == 2
    *(__global float2 *)address = (float2)(v[0], v[1]);
#elif TYPE == TYPE_F32
    store_packet_streaming(address, as_uint4((float4)(v[0], v[1], v[2], v[3])));
#elif WIDTH == 2
    *(__global uint *)address = pack_pair((float2)(v[0], v[1]), TYPE);
#elif WIDTH == 4
    *(__global uint2 *)address =
        (uint2)(pack_pair((float2)(v[0], v[1]), TYPE), pack_pair((float2)(v[2], v[3]), TYPE));
#else
    store_packet_streaming(
        address, pack_eight((float8)(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]), TYPE));
#endif
}

#endif
