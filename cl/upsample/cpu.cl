/* Nearest upsample of dense tensors, for CPUs.
 *
 * A work-group is one work-item, with no barriers, and takes a band of output rows. It works out
 * once where each vector of columns comes from. When upsampling, those sources nearly always lie
 * within one vector's length, and a vector then costs one load, one permutation and one store. */
#include "upsample/images.h"

/* Vectors of at most 32 bytes: compilers take wider permutations apart. */
#if ELEMENT_BYTES == 1
typedef uchar16 vector;
#define LOAD_VECTOR vload16
#elif ELEMENT_BYTES == 2
typedef ushort16 vector;
#define LOAD_VECTOR vload16
#elif ELEMENT_BYTES == 4
typedef uint8 vector;
#define LOAD_VECTOR vload8
#else
typedef ulong4 vector;
#define LOAD_VECTOR vload4
#endif

/* At any element's address. PoCL cuts a vstore8 into pieces. */
typedef vector loose_vector __attribute__((aligned(ELEMENT_BYTES)));

#define LANES ((uint)UPSAMPLE_CPU_LANES(ELEMENT_BYTES))
#define TABLE_VECTORS (2048 / LANES)
#define NO_WINDOW UINT_MAX

/* The sources of a stretch of columns. */
typedef struct table {
    vector picks[TABLE_VECTORS]; /* within the window */
    uint columns[TABLE_VECTORS][LANES];
    uint windows[TABLE_VECTORS];
} table;

INLINE void fill_entry(__local table *sources, uint entry, uint column,
                       const upsample_images *images) {
    __local uint *columns = sources->columns[entry];
    uint lowest = UINT_MAX, highest = 0;
    for (uint lane = 0; lane < LANES; lane++) {
        columns[lane] = source_column(column + lane, images);
        lowest = min(lowest, columns[lane]);
        highest = max(highest, columns[lane]);
    }
    const uint window = min(lowest, images->input_row_length - LANES);
    const bool fits = images->input_row_length >= LANES && highest - lowest < LANES;
    sources->windows[entry] = fits ? window : NO_WINDOW;
    for (uint lane = 0; lane < LANES; lane++) {
        ((__local element *)&sources->picks[entry])[lane] = (element)(columns[lane] - window);
    }
}

INLINE vector permute(vector values, vector picks) {
#ifdef __clang__
    /* One instruction, where a driver's shuffle() goes through memory. */
    return __builtin_shufflevector(values, picks);
#else
    return shuffle(values, picks);
#endif
}

INLINE vector build_vector(__global const element *row, __local const table *sources, uint entry) {
    if (sources->windows[entry] != NO_WINDOW) {
        return permute(*(__global const loose_vector *)(row + sources->windows[entry]),
                       sources->picks[entry]);
    }
    element values[LANES];
#pragma unroll
    for (uint lane = 0; lane < LANES; lane++) {
        values[lane] = row[sources->columns[entry][lane]];
    }
    return LOAD_VECTOR(0, values);
}

INLINE void store_vector(__global element *address, vector values, bool is_aligned) {
#if STREAM && defined(HAS_NONTEMPORAL_STORE)
    if (is_aligned) {
        __builtin_nontemporal_store(values, (__global vector *)address);
        return;
    }
#endif
    *(__global loose_vector *)address = values;
}

KERNEL(1) upsample_cpu(INPUT(input), OUTPUT(output), upsample_cpu_args args) {
    __local table sources;
    const upsample_images *images = &args.images;
    __global element *output = (__global element *)ADDRESS(output);
    const uint length = images->output_row_length.value;
    const bool is_aligned = length % LANES == 0 && (size_t)output % sizeof(vector) == 0;
    const uint first_row = get_group_id(0) * args.item_rows;
    const uint end_row = min(first_row + args.item_rows, images->output_rows);

    /* A row's last vector overlaps its neighbour instead of being cut. */
    for (uint start = 0; start < length; start += TABLE_VECTORS * LANES) {
        const uint entries = min((length - start + LANES - 1) / LANES, (uint)TABLE_VECTORS);
        for (uint entry = 0; entry < entries; entry++) {
            fill_entry(&sources, entry, min(start + entry * LANES, length - LANES), images);
        }
        for (uint row = first_row; row < end_row; row++) {
            __global const element *source =
                input_row(ADDRESS(input), source_row(row, images), images);
            __global element *target = output + (ulong)row * length;
            for (uint entry = 0; entry < entries; entry++) {
                store_vector(target + min(start + entry * LANES, length - LANES),
                             build_vector(source, &sources, entry), is_aligned);
            }
        }
    }
}
