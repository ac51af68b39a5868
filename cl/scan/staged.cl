/* The scan operators on contiguous tensors, through local memory.
 *
 * A work-group copies its block (see block.h) to local memory as it lies: one image, or four for a
 * merge. Each work-item then gathers the elements of 16-byte packets of the output from there.
 * Global memory is read once, and sees aligned 16-byte accesses whatever the sizes are: a read may
 * take in a neighbour's elements, and only the ends of a run are written one element at a time. */
#include "common/memory.h"
#include "scan/block.h"

#ifndef ITEMS
#define ITEMS 256
#endif
#ifndef IMAGE_PACKETS
#define IMAGE_PACKETS 496
#endif
/* Bit 0: streaming stores. Bit 1: streaming loads. */
#ifndef STREAM
#define STREAM 0
#endif

#define IMAGES (OPERATOR == OPERATOR_MERGE ? DIRECTIONS : 1)
#define LOADS ((IMAGE_PACKETS + ITEMS - 1) / ITEMS)
#define BANK_ROW_PACKETS (BANK_ROW_BYTES / 16)
#define IMAGE_BYTES                                                                                \
    (IMAGE_PACKETS / BANK_ROW_PACKETS * (BANK_ROW_BYTES + BANK_GAP_BYTES(ELEMENT_BYTES)))

/* What the items of a group have in common. */
typedef struct staging {
    __local uchar *images;
    runs sources[IMAGES];
    uint leads[IMAGES]; /* the elements of an image before its first run */
    const scan_staged_args *args;
} staging;

/* The elements between an address and the multiple of `bytes` before it. */
INLINE uint misalignment(__global const element *address, uint bytes) {
    return (uint)(size_t)address % bytes / ELEMENT_BYTES;
}

INLINE __local element *staged(const staging *stage, uint image, uint index) {
    const uint gaps = index / (BANK_ROW_BYTES / ELEMENT_BYTES);
    return (__local element *)(stage->images + image * IMAGE_BYTES +
                               (index * ELEMENT_BYTES + gaps * BANK_GAP_BYTES(ELEMENT_BYTES)));
}

/* A packet of the input, in elements from the multiple of 16 bytes at which its image starts. */
typedef struct input_packet {
    uint offset;
    uint index; /* in the image */
    bool is_needed;
    bool is_whole; /* it does not reach past an end of the tensor */
} input_packet;

INLINE input_packet find_input_packet(const staging *stage, uint image, uint load) {
    const runs *source = &stage->sources[image];
    const uint lead = stage->leads[image];
    uint run;
    const uint number = split_slot(load * ITEMS + get_local_id(0), source, &run);
    const uint run_start = lead + run * source->stride;
    const uint earliest = source->start < lead ? lead - (uint)source->start : 0;
    const uint end = (uint)min(stage->args->input_elements - source->start, (ulong)INT_MAX) + lead;
    input_packet found;
    found.offset = (run_start / PACKET_ELEMENTS + number) * PACKET_ELEMENTS;
    found.index = found.offset + run * (source->pitch - source->stride);
    found.is_needed = run < source->count && found.offset < run_start + source->length;
    found.is_whole = found.offset >= earliest && found.offset + PACKET_ELEMENTS <= end;
    return found;
}

INLINE void stage_partial_packet(const staging *stage, uint image, input_packet part,
                                 __global const element *input) {
    const ulong first = stage->sources[image].start + part.offset - stage->leads[image];
#pragma unroll 1
    for (uint lane = 0; lane < PACKET_ELEMENTS; lane++) {
        if (first + lane < stage->args->input_elements) {
            *staged(stage, image, part.index + lane) = input[first + lane];
        }
    }
}

INLINE void stage_images(const staging *stage, __global const element *input) {
    /* All loads are in flight before the first is waited for. */
    uint4 loaded[IMAGES][LOADS];
#pragma unroll
    for (uint slot = 0; slot < IMAGES * LOADS; slot++) {
        const uint image = slot / LOADS, load = slot % LOADS;
        const input_packet part = find_input_packet(stage, image, load);
        __global const element *origin = input + stage->sources[image].start - stage->leads[image];
        if (part.is_needed && part.is_whole) {
            loaded[image][load] = STREAM & 2 ? load_packet_streaming(origin + part.offset)
                                             : load_packet(origin + part.offset);
        }
    }
#pragma unroll
    for (uint slot = 0; slot < IMAGES * LOADS; slot++) {
        const uint image = slot / LOADS, load = slot % LOADS;
        const input_packet part = find_input_packet(stage, image, load);
        if (part.is_needed && part.is_whole) {
            vstore4(loaded[image][load], 0, (__local uint *)staged(stage, image, part.index));
        } else if (part.is_needed) {
            stage_partial_packet(stage, image, part, input);
        }
    }
}

INLINE element fetch(const staging *stage, uint direction, uint run, uint position) {
    const uint image = IMAGES > 1 ? direction : 0;
    const uint index = source_index(direction, run, position, &stage->sources[image], stage->args);
    return *staged(stage, image, stage->leads[image] + index);
}

INLINE element output_element(const staging *stage, uint direction, uint run, uint position) {
#if OPERATOR == OPERATOR_MERGE
    return sum_elements(fetch(stage, 0, run, position), fetch(stage, 1, run, position),
                        fetch(stage, 2, run, position), fetch(stage, 3, run, position));
#else
    return fetch(stage, direction, run, position);
#endif
}

INLINE void put(__global element *address, const element values[PACKET_ELEMENTS]) {
    if (STREAM & 1) {
        store_packet_streaming(address, pack_elements(values));
    } else {
        store_packet(address, pack_elements(values));
    }
}

/* Writes the packet at `offset` of a run to its place in the opposite direction. */
INLINE void put_mirrored(__global element *opposite, const runs *target, uint offset,
                         const element values[PACKET_ELEMENTS], const scan_staged_args *args) {
    const uint end = WHOLE_PLANES
                         ? (2 * divide_small(offset, args->length) + 1) * args->length.value
                         : (target->count - 1) * target->stride + target->length;
    element mirrored[PACKET_ELEMENTS];
#pragma unroll
    for (uint lane = 0; lane < PACKET_ELEMENTS; lane++) {
        mirrored[lane] = values[PACKET_ELEMENTS - 1 - lane];
    }
    put(opposite + (end - PACKET_ELEMENTS - offset), mirrored);
}

/* The elements of a run before its first whole packet. */
INLINE uint head_length(__global const element *first, const runs *target, uint run) {
    return -(misalignment(first, 16) + run * target->stride) % PACKET_ELEMENTS;
}

INLINE void write_packets(const staging *stage, uint direction, const runs *target,
                          __global element *first, __global element *opposite, bool mirror) {
    /* In one long run, neighbouring items start on a cache line. */
    const int skipped =
        WHOLE_PLANES ? (misalignment(first, 128) + PACKET_ELEMENTS - 1) / PACKET_ELEMENTS : 0;
    const int slots =
        WHOLE_PLANES ? target->length / PACKET_ELEMENTS : target->count * target->packets.value;
#pragma unroll 1
    for (int slot = (int)get_local_id(0) - skipped; slot < slots; slot += ITEMS) {
        uint run;
        const uint number = split_slot(slot, target, &run);
        const uint position = head_length(first, target, run) + number * PACKET_ELEMENTS;
        if (slot >= 0 && position + PACKET_ELEMENTS <= target->length) {
            element values[PACKET_ELEMENTS];
#pragma unroll
            for (uint lane = 0; lane < PACKET_ELEMENTS; lane++) {
                values[lane] = output_element(stage, direction, run, position + lane);
            }
            const uint offset = run * target->stride + position;
            put(first + offset, values);
            if (mirror) {
                put_mirrored(opposite, target, offset, values, stage->args);
            }
        }
    }
}

/* Neighbouring items take neighbouring elements, so that each end is one transaction. */
INLINE void write_ends(const staging *stage, uint direction, const runs *target,
                       __global element *first) {
#pragma unroll 1
    for (uint slot = get_local_id(0); slot < target->count * PACKET_ELEMENTS; slot += ITEMS) {
        const uint run = slot / PACKET_ELEMENTS;
        const uint head = min(head_length(first, target, run), target->length);
        const uint body = (target->length - head) / PACKET_ELEMENTS * PACKET_ELEMENTS;
#pragma unroll 1
        for (uint lane = slot % PACKET_ELEMENTS; lane + body < target->length;
             lane += PACKET_ELEMENTS) {
            const uint position = lane < head ? lane : lane + body;
            first[run * target->stride + position] =
                output_element(stage, direction, run, position);
        }
    }
}

INLINE runs output_runs(const block *area, uint direction, const scan_staged_args *args) {
    return find_runs(area, direction, OUTPUT_DIRECTIONS, UNDOES ? 0 : direction, args);
}

INLINE void write_direction(const staging *stage, const block *area, uint direction,
                            __global element *output) {
    const scan_staged_args *args = stage->args;
    const runs target = output_runs(area, direction, args);
    const uint line = WHOLE_PLANES ? args->length.value : target.stride;
    /* Where lines are whole packets, one gather serves a direction and its reverse. */
    const bool mirror =
        OPERATOR == OPERATOR_SCAN && (misalignment(output, 16) | line % PACKET_ELEMENTS) == 0;
    if (mirror && IS_REVERSED(direction)) {
        return;
    }
    __global element *first = output + target.start;
    write_packets(stage, direction, &target, first,
                  output + output_runs(area, direction | 2, args).start,
                  mirror && !IS_REVERSED(direction));
    if ((misalignment(first, 16) | target.stride | target.length) % PACKET_ELEMENTS != 0) {
        write_ends(stage, direction, &target, first);
    }
}

KERNEL(ITEMS) scan_staged(INPUT(input), OUTPUT(output), scan_staged_args args) {
    __local ulong images[(IMAGES * IMAGE_BYTES + 7) / 8];
    __global const element *input = (__global const element *)ADDRESS(input);
    const block area = find_block(get_group_id(0), &args);

    staging stage = {.images = (__local uchar *)images, .args = &args};
#pragma unroll
    for (uint image = 0; image < IMAGES; image++) {
        const uint part = ONE_BY_ONE ? area.direction : image;
        stage.sources[image] = find_runs(&area, part, INPUT_DIRECTIONS, UNDOES ? part : 0, &args);
        stage.leads[image] = misalignment(input + stage.sources[image].start, 16);
    }
    stage_images(&stage, input);
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
    for (uint direction = 0; direction < OUTPUT_DIRECTIONS; direction++) {
        if (!ONE_BY_ONE || direction == area.direction) {
            write_direction(&stage, &area, direction, (__global element *)ADDRESS(output));
        }
    }
}
