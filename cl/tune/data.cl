/* Makes the tuner's inputs and compares its outputs on the device, at the speed of its memory. */
#include "common/floats.h"
#include "common/memory.h"
#include "tune/args.h"

INLINE uint4 scramble(uint4 words) {
    words = (words ^ words >> 16) * 0x7feb352dU;
    words = (words ^ words >> 15) * 0x846ca68bU;
    return words ^ words >> 16;
}

/* Negative values grow more common along the buffer, so no two groups have the same mean. */
KERNEL(TUNE_ITEMS) tune_fill(OUTPUT(target), tune_fill_args args) {
    const ulong index = get_global_id(0);
    const uint4 noise = scramble(4U * (uint)index + (uint4)(0, 1, 2, 3) + args.seed);
    const uint negative_share = (uint)(0x1p24f * (float)index / (float)get_global_size(0));
    const uint4 negative = as_uint4(scramble(noise) >> 8 < negative_share);
    store_packet(ADDRESS(target) + 16 * index,
                 (noise & args.random_bits) | args.set_bits | (negative & args.sign_bits));
}

INLINE bool are_close(float8 got, float8 want, float tolerance) {
    const int8 near = fabs(got - want) <= tolerance * (1.0f + fabs(want));
    return all(near | (got == want) | (isnan(got) & isnan(want)));
}

INLINE float8 floats_of(uint4 words, int type) {
    return type == TYPE_F32 ? (float8)(as_float4(words), (float4)0.0f) : unpack_eight(words, type);
}

KERNEL(TUNE_ITEMS)
tune_compare(INPUT(got), INPUT(want), OUTPUT(differs), tune_compare_args args) {
    const ulong index = get_global_id(0);
    const uint4 got = load_packet(ADDRESS(got) + 16 * index);
    const uint4 want = load_packet(ADDRESS(want) + 16 * index);
    if (all(got == want)) {
        return;
    }
    if (args.type == TYPE_NONE ||
        !are_close(floats_of(got, args.type), floats_of(want, args.type), args.tolerance)) {
        *(__global uint *)ADDRESS(differs) = 1;
    }
}
