/* Slices and crops, whatever their rows. A run is contiguous in the output: whole matrices, or with
 * ROW_RUNS one row. A work-item masks one of its aligned 16-byte packets, as in flat.cl. It loads
 * single elements if they are not one aligned packet in the input too. */
#define MASK_BITS 32

#include "common/memory.h"
#include "common/sweep.h"
#include "tril/cursor.h"

#ifndef ITEMS
#define ITEMS 256
#endif
#ifndef ROW_RUNS
#define ROW_RUNS 0
#endif

/* take_kept for up to a packet. Unless rows are shorter it touches two at most, and needs no loop.
 */
INLINE uint kept_of_packet(const tril_dense_args *run, cursor at, uint length) {
    if (run->row_bytes.value < VEC16_BYTES) {
        return take_kept(run, &at, length);
    }
    const uint next_row = at.row + 1 == run->rows.value ? 0 : at.row + 1;
    const int first = clamp(row_edge(run, at.row) - (int)at.byte, 0, VEC16_BYTES);
    const int second = min(row_edge(run, next_row), VEC16_BYTES);
    const uint rest = min(run->row_bytes.value - at.byte, (uint)VEC16_BYTES);
    const uint left = ((1U << first) - 1) | ((1U << second) - 1) << rest;
    return (run->upper ? ~left : left) & ((1U << length) - 1);
}

/* Loads the kept elements of the packet at `x`, and gives zeros for the others. The run starts
 * `skipped` bytes into it, at `at`. */
INLINE void gather_kept(const tril_runs_args *args, __global const element *x, cursor at,
                        uint skipped, uint kept, element values[PACKET_ELEMENTS]) {
    int gaps = 0;
#pragma unroll
    for (uint lane = 0; lane < PACKET_ELEMENTS; lane++) {
        values[lane] = (kept >> lane * ELEMENT_BYTES & 1) ? (x + gaps)[lane] : (element)0;
        if (lane * ELEMENT_BYTES >= skipped) {
            advance(&args->run, &at, ELEMENT_BYTES);
            gaps += at.byte > 0 ? 0 : args->row_gap + (at.row > 0 ? 0 : args->matrix_gap);
        }
    }
}

/* The same, faster, where a packet crosses one gap at most: after `left` bytes. */
INLINE void gather_across(__global const element *x, uint left, int gap, uint kept,
                          element values[PACKET_ELEMENTS]) {
#pragma unroll
    for (uint lane = 0; lane < PACKET_ELEMENTS; lane++) {
        __global const element *row = lane > 0 && lane * ELEMENT_BYTES >= left ? x + gap : x;
        values[lane] = (kept >> lane * ELEMENT_BYTES & 1) ? row[lane] : (element)0;
    }
}

INLINE bool covers(uint covered, uint byte, uint bytes) {
    return (~covered & low_bits(bytes) << byte / bytes * bytes) == 0;
}

/* The bytes of a packet that have their bit in `covered`, in few stores: each one that fills only
 * part of a sector costs a GPU's cache as much as a whole sector. */
INLINE void store_part(__global uchar *y, uint4 packet, uint covered) {
    const uint words[4] = {packet.x, packet.y, packet.z, packet.w};
#pragma unroll
    for (uint byte = 0; byte < VEC16_BYTES; byte += ELEMENT_BYTES) {
        const uint word = words[byte / 4];
        if (byte % 8 == 0 && covers(covered, byte, 8)) {
            *(__global uint2 *)(y + byte) = (uint2)(word, words[byte / 4 | 1]);
        }
        if (ELEMENT_BYTES <= 4 && byte % 4 == 0 && covers(covered, byte, 4) &&
            !covers(covered, byte, 8)) {
            *(__global uint *)(y + byte) = word;
        }
        if (ELEMENT_BYTES < 4 && covers(covered, byte, 1) && !covers(covered, byte, 4)) {
            *(__global element *)(y + byte) = (element)(word >> byte % 4 * 8);
        }
    }
}

KERNEL(ITEMS) tril_runs(INPUT(x), OUTPUT(y), tril_runs_args args) {
    const tril_dense_args *run = &args.run;
    uint index = (uint)get_global_id(0);
    const uint packet_index = split_off(&index, args.parts);
    if (index >= args.runs.elements) {
        return;
    }
    const sweep_place place = sweep_locate(&args.runs, index);
    __global element *y = (__global element *)ADDRESS(y) + place.output;
    const uint lead = (uint)(size_t)y % VEC16_BYTES;
    const uint begin = sub_sat(packet_index * VEC16_BYTES, lead);
    const uint end = min((packet_index + 1) * VEC16_BYTES - lead, (uint)run->bytes);
    if (begin >= end) {
        return;
    }
    __global const element *x = (__global const element *)ADDRESS(x) + place.input;
    cursor at = {(uint)place.label, begin};
    uint offset = begin / ELEMENT_BYTES;
    y += offset;
    if (!ROW_RUNS) {
        uint rows = begin;
        at.byte = split_off(&rows, run->row_bytes);
        uint matrices = rows;
        at.row = split_off(&matrices, run->rows);
        offset += rows * (uint)args.row_gap + matrices * (uint)args.matrix_gap;
    }
    x += offset;
    if (ROW_RUNS) {
        fetch_cut_sector(y, begin == 0);
        fetch_cut_sector((__global uchar *)y + (end - begin), end == run->bytes);
    }

    const uint kept = kept_of_packet(run, at, end - begin);
    const bool is_whole = end - begin == VEC16_BYTES;
    if (is_whole && kept == 0) {
        store_packet(y, 0);
        return;
    }
    if (is_whole && args.loads_packets) {
        store_packet(y, mask_packet(load_packet(x), kept));
        return;
    }
    const uint skipped = (uint)(size_t)y % VEC16_BYTES;
    x -= skipped / ELEMENT_BYTES;
    y -= skipped / ELEMENT_BYTES;
    element values[PACKET_ELEMENTS];
    if (ROW_RUNS || (args.row_gap | args.matrix_gap) == 0) {
        gather_across(x, VEC16_BYTES, 0, kept << skipped, values);
    } else if (run->row_bytes.value >= VEC16_BYTES) {
        const int gap = args.row_gap + (at.row + 1 == run->rows.value ? args.matrix_gap : 0);
        gather_across(x, skipped + run->row_bytes.value - at.byte, gap, kept << skipped, values);
    } else {
        gather_kept(&args, x, at, skipped, kept << skipped, values);
    }
    if (is_whole) {
        store_packet(y, pack_elements(values));
    } else {
        store_part((__global uchar *)y, pack_elements(values), low_bits(end - begin) << skipped);
    }
}
