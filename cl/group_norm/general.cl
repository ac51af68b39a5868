/* Any strides and sizes. A work-group takes one slice of a group, one element at a time in the
 * order of the output's memory, so accesses coalesce wherever the layout allows. */
#include "common/sweep.h"
#include "group_norm/phases.h"

/* The values that a work-item adds up before it moves their origin. */
#define RECENTRE_VALUES 8

typedef struct group_slice {
    ulong index;
    ulong group; /* counted over all samples */
    ulong first_channel;
    ulong input; /* the group's first element */
    ulong output;
    index_t begin; /* this work-item's first element */
    index_t end;
} group_slice;

INLINE group_slice find_slice(const norm_general_args *args) {
    group_slice own;
    own.index = group_index(args->norm.first_group);
    index_t sample = (index_t)own.index;
    const ulong begin = split_off_index(&sample, args->slices) * args->slice_elements;
    own.group = sample;
    const ulong group = split_off_index(&sample, args->groups);
    own.first_channel = group * args->group_channels;
    own.input = sample * args->input_sample_stride + group * args->input_group_stride;
    own.output = sample * args->output_sample_stride + group * args->output_group_stride;
    own.begin = (index_t)(begin + get_local_id(0));
    own.end = (index_t)min(begin + args->slice_elements, args->group.elements);
    return own;
}

INLINE shifted_moments gather_slice(const norm_general_args *args, group_slice own,
                                    __global const uchar *x, __local float2 *exchange) {
    shifted_moments total = empty_shifted(0.0f);
    for (index_t index = own.begin; index < own.end;) {
        shifted_moments recent = empty_shifted(0.0f);
        for (int i = 0; i < RECENTRE_VALUES && index < own.end; i++, index += ITEMS) {
            const float value =
                load_float(x, own.input + sweep_locate(&args->group, index).input, TYPE);
            recent = add_value(i == 0 ? empty_shifted(value) : recent, value);
        }
        total = merge_shifted(total, recent);
    }
    const float pivot = load_float(x, own.input, TYPE);
    return subgroup_moments(total, pivot, ITEMS, exchange);
}

INLINE void apply_slice(const norm_general_args *args, group_slice own, shifted_moments total,
                        affine weights, __global const uchar *x, __global uchar *y) {
    const scale_shift group = group_scale_shift(total, args->norm.eps);
    for (index_t index = own.begin; index < own.end; index += ITEMS) {
        const sweep_place place = sweep_locate(&args->group, index);
        const scale_shift map =
            channel_scale_shift(group, load_affine(weights, own.first_channel + place.label));
        const float value = apply_scale_shift(map, load_float(x, own.input + place.input, TYPE));
        const float slope = channel_slope(weights, own.first_channel + place.label);
        store_float(y, own.output + place.output, activate(value, slope, args->norm.activation),
                    TYPE);
    }
}

KERNEL(ITEMS) norm_whole(NORM_TENSORS, norm_general_args args) {
    __local float2 exchange[EXCHANGE_SLOTS];
    const group_slice own = find_slice(&args);
    const shifted_moments total = gather_slice(&args, own, ADDRESS(x), exchange);
    apply_slice(&args, own, total, NORM_AFFINE(args), ADDRESS(x), ADDRESS(y));
}

KERNEL(ITEMS) norm_gather(INPUT(x), OUTPUT(partials), norm_general_args args) {
    __local float2 exchange[EXCHANGE_SLOTS];
    const group_slice own = find_slice(&args);
    const shifted_moments total = gather_slice(&args, own, ADDRESS(x), exchange);
    if (get_local_id(0) == 0) {
        store_partial(ADDRESS(partials), own.index, total);
    }
}

KERNEL(ITEMS) norm_apply(NORM_TENSORS, INPUT(partials), norm_general_args args) {
    __local float2 exchange[EXCHANGE_SLOTS];
    const group_slice own = find_slice(&args);
    const shifted_moments total =
        subgroup_merge_partials(ADDRESS(partials), own.group, args.norm.partials, exchange);
    apply_slice(&args, own, total, NORM_AFFINE(args), ADDRESS(x), ADDRESS(y));
}
