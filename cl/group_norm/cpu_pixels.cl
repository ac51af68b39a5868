/* Channels-last tensors on a CPU. One work-item takes a band of whole groups over some pixels,
 * with no barrier. Vectors run along the channels, and each channel has moments of its own until
 * the end, so groups may have any number of channels. STREAM writes past the cache. */
#define VIEW 1

#include "group_norm/bands.h"
#include "group_norm/vectors.h"

#ifndef STREAM
#define STREAM 1
#endif

/* Pixels that are summed in registers before the origins move. */
#define BLOCK 16U
#define PREFETCH_BYTES 2048
/* Keeps a run's bytes within 32 bits. */
#define RUN_PIXELS 65536U
/* The values of a run that is long enough for its ends not to matter. */
#define LEAST_STREAMED 256U
/* A group's last vector may spill past the band. */
#define TABLE_FLOATS (NORM_CPU_BAND_CHANNELS + LANES)

/* Each channel's moments in the first pass, and its scale and shift in the second. */
typedef struct __attribute__((aligned(LINE_BYTES))) channel_table {
    float origins[TABLE_FLOATS];
    float linear[TABLE_FLOATS]; /* the first sum, or the scale */
    float rest[TABLE_FLOATS];   /* the second sum, or the shift */
    float slopes[TABLE_FLOATS];
} channel_table;

/* Steps from pixel to pixel, without dividing. */
typedef struct pixel_walk {
    ulong offset;
    uint left; /* in its row */
} pixel_walk;

INLINE pixel_walk walk_from(const norm_view *view, const norm_strides *strides, uint pixel) {
    const ulong offset = pixel_offset(view, strides, pixel);
    const pixel_walk walk = {offset, view->width.value - split_off(&pixel, view->width)};
    return walk;
}

/* Returns the offset before the step. */
INLINE ulong next_pixel(pixel_walk *walk, const norm_view *view, const norm_strides *strides) {
    const ulong offset = walk->offset;
    walk->offset += strides->pixel;
    if (--walk->left == 0) {
        walk->left = view->width.value;
        walk->offset += strides->row - (ulong)walk->left * strides->pixel;
    }
    return offset;
}

INLINE void walk_block(pixel_walk *walk, const norm_view *view, ulong offsets[BLOCK]) {
    if (walk->left > BLOCK) {
        for (uint i = 0; i < BLOCK; i++) {
            offsets[i] = walk->offset + (ulong)i * view->input.pixel;
        }
        walk->offset += (ulong)BLOCK * view->input.pixel;
        walk->left -= BLOCK;
        return;
    }
    for (uint i = 0; i < BLOCK; i++) {
        offsets[i] = next_pixel(walk, view, &view->input);
    }
}

/* Adds `pixels` pixels to the moments of up to 16 channels, which hold `done` so far. Fetches the
 * pixels at `later` as it goes. */
INLINE void sum_block(channel_table *table, uint channel, uint width, __global const uchar *x,
                      const ulong offsets[BLOCK], const ulong later[BLOCK], uint done,
                      uint pixels) {
    const float16 origin =
        done == 0 ? load_some(x + offsets[0], width) : LANES_AT(table->origins + channel);
    float16 first = done == 0 ? (float16)0.0f : LANES_AT(table->linear + channel);
    float16 second = 0.0f;
#pragma unroll 4
    for (uint i = 0; i < pixels; i++) {
        prefetch_line(x + later[i]);
        const float16 deviation = load_some(x + offsets[i], width) - origin;
        first += deviation;
        second += deviation * deviation;
    }
    const float count = done + pixels;
    const float16 centre = origin + first * (1.0f / count);
    const float16 step = origin - centre;
    const float16 moved = first + count * step;
    second += step * (first + moved);
    LANES_AT(table->origins + channel) = centre;
    LANES_AT(table->linear + channel) = moved;
    LANES_AT(table->rest + channel) = done == 0 ? second : second + LANES_AT(table->rest + channel);
}

INLINE void gather_channels(const norm_pixels_args *args, band own, __global const uchar *x,
                            channel_table *table) {
    const uint channels = args->band_channels.value;
    const norm_view *view = &args->view;
    LANES_AT(table->origins + channels) = 0.0f;
    LANES_AT(table->linear + channels) = LANES_AT(table->rest + channels) = 0.0f;
    pixel_walk walk = walk_from(view, &view->input, own.first_pixel);
    ulong blocks[2][BLOCK];
    walk_block(&walk, view, blocks[0]);
    for (uint done = 0, turn = 0; done < own.pixels; done += BLOCK, turn ^= 1) {
        const uint pixels = min(BLOCK, own.pixels - done);
        const ulong *offsets = blocks[turn];
        const ulong *later = offsets;
        if (done + BLOCK < own.pixels) {
            walk_block(&walk, view, blocks[turn ^ 1]);
            later = blocks[turn ^ 1];
        }
        uint channel = 0;
        for (; channel + LANES <= channels; channel += LANES) {
            sum_block(table, channel, LANES, x + own.start + channel * VALUE_BYTES, offsets, later,
                      done, pixels);
        }
        if (channel < channels) {
            sum_block(table, channel, channels - channel, x + own.start + channel * VALUE_BYTES,
                      offsets, later, done, pixels);
        }
    }
}

/* Moves the moments of a group's channels to the mean of their origins, and adds them. */
INLINE shifted_moments gather_group(const norm_pixels_args *args, band own, channel_table *table,
                                    uint group) {
    const uint channels = args->group_channels.value;
    const uint begin = group * channels;
    const float count = own.pixels;
    const float pivot = table->origins[begin];
    if (channels == 1) {
        const shifted_moments only = {count, pivot, table->linear[begin], table->rest[begin]};
        return only;
    }
    float16 drift = 0.0f;
    for (uint i = 0; i < channels; i += LANES) {
        drift += first_lanes(LANES_AT(table->origins + begin + i) - pivot, channels - i);
    }
    const float origin = pivot + sum_lanes(drift) / channels;
    float16 first = 0.0f, second = 0.0f;
    for (uint i = 0; i < channels; i += LANES) {
        const float16 step = LANES_AT(table->origins + begin + i) - origin;
        const float16 linear = LANES_AT(table->linear + begin + i);
        const float16 moved = linear + count * step;
        first += first_lanes(moved, channels - i);
        second +=
            first_lanes(LANES_AT(table->rest + begin + i) + step * (linear + moved), channels - i);
    }
    const shifted_moments total = {count * channels, origin, sum_lanes(first), sum_lanes(second)};
    return total;
}

/* Gives each channel its group's scale and shift. It overwrites part of the next group. */
INLINE void spread_group(const norm_pixels_args *args, scale_shift map, channel_table *table,
                         uint group) {
    const uint begin = group * args->group_channels.value;
    for (uint i = begin; i < begin + args->group_channels.value; i += LANES) {
        LANES_AT(table->origins + i) = map.origin;
        LANES_AT(table->linear + i) = map.scale;
        LANES_AT(table->rest + i) = map.shift;
    }
}

INLINE void apply_affine(const norm_pixels_args *args, band own, const affine *weights,
                         channel_table *table) {
    const norm_args *norm = &args->norm;
    const uint channels = args->band_channels.value;
    LANES_AT(table->origins + channels) = 0.0f;
    LANES_AT(table->linear + channels) = LANES_AT(table->rest + channels) = 0.0f;
    for (uint i = 0; i < channels; i += LANES) {
        const uint channel = own.first_channel + i;
        const float16 gamma = load_parameters(weights->gamma, channel, norm->gamma_stride,
                                              norm->gamma_type, channels - i, 1.0f);
        const float16 beta = load_parameters(weights->beta, channel, norm->beta_stride,
                                             norm->beta_type, channels - i, 0.0f);
        LANES_AT(table->linear + i) *= gamma;
        LANES_AT(table->rest + i) = LANES_AT(table->rest + i) * gamma + beta;
        LANES_AT(table->slopes + i) = 0.0f;
    }
    for (uint i = 0; i < channels && norm->activation.kind == ACTIVATION_PRELU; i++) {
        table->slopes[i] = channel_slope(*weights, own.first_channel + i);
    }
}

INLINE float16 normalise(const channel_table *table, uint channel, float16 values,
                         activation_args activation) {
    const float16 centred = values - LANES_AT(table->origins + channel);
    return activate_lanes(centred * LANES_AT(table->linear + channel) +
                              LANES_AT(table->rest + channel),
                          LANES_AT(table->slopes + channel), activation);
}

/* Lets a vector start at any channel, and run on into the next pixel. */
INLINE void repeat_channels(channel_table *table, uint channels) {
    for (uint i = 0; i < LANES; i++) {
        table->origins[channels + i] = table->origins[i];
        table->linear[channels + i] = table->linear[i];
        table->rest[channels + i] = table->rest[i];
        table->slopes[channels + i] = table->slopes[i];
    }
}

/* Takes `count` values of pixels that follow one another, in the output's aligned vectors. */
INLINE void apply_run(const channel_table *table, uint channels, activation_args activation,
                      __global const uchar *x, __global uchar *y, uint count, ulong ahead) {
    const uint head = min(-(uint)(size_t)y % VECTOR_BYTES / VALUE_BYTES, count);
    const uint step = LANES % channels;
    uint channel = 0;
    for (uint at = 0; at < count;) {
        const uint length = at < head ? head : min(count - at, LANES);
        prefetch_line(x + at * VALUE_BYTES + ahead);
        const float16 values =
            normalise(table, channel, load_some(x + at * VALUE_BYTES, length), activation);
        if (length == LANES) {
            write_vector(y + at * VALUE_BYTES, values, STREAM && count >= LEAST_STREAMED);
            channel += channel + step < channels ? step : step - channels;
        } else {
            store_some(y + at * VALUE_BYTES, length, values);
            channel = length % channels;
        }
        at += length;
    }
}

/* Where pixels follow one another, and are not whole vectors. */
INLINE void apply_rows(const norm_pixels_args *args, band own, channel_table *table,
                       __global const uchar *x, __global uchar *y, ulong ahead) {
    const norm_view *view = &args->view;
    repeat_channels(table, args->channels);
    const uint end = own.first_pixel + own.pixels;
    for (uint pixel = own.first_pixel; pixel < end;) {
        const uint pixels =
            min(min(walk_from(view, &view->input, pixel).left, end - pixel), RUN_PIXELS);
        apply_run(table, args->channels, args->norm.activation,
                  x + own.start + pixel_offset(view, &view->input, pixel),
                  y + own.output_start + pixel_offset(view, &view->output, pixel),
                  pixels * args->channels, ahead);
        pixel += pixels;
    }
}

/* Fetches from `ahead` bytes and `pixels_ahead` pixels further on as it goes. Within a view, a
 * fixed number of bytes would end in its gaps. */
INLINE void apply_band(const norm_pixels_args *args, band own, affine weights, channel_table *table,
                       __global const uchar *input, __global uchar *output, ulong ahead,
                       uint pixels_ahead) {
    apply_affine(args, own, &weights, table);
    const uint channels = args->band_channels.value;
    const activation_args activation = args->norm.activation;
    const activation_args none = {.kind = ACTIVATION_NONE};
    /* Without an activation, whole vectors have a loop of their own with few branches. */
    const uint plain = activation.kind == ACTIVATION_NONE ? channels & -LANES : 0;
    const norm_view *view = &args->view;
    const uint bytes = channels * VALUE_BYTES;
    ahead += (ulong)pixels_ahead * view->input.pixel;
    if (channels % LANES != 0 && channels == args->channels && view->input.pixel == bytes &&
        view->output.pixel == bytes) {
        apply_rows(args, own, table, input, output, ahead);
        return;
    }
    const uint edges = view->output.pixel == bytes
                           ? 0
                           : bytes | view->output.pixel | (uint)((size_t)output + own.output_start);
    const bool streams = STREAM && channels % LANES == 0 && edges % LINE_BYTES == 0;
    const ulong row_gap =
        view->rows.value > 1 ? view->input.row - (ulong)view->width.value * view->input.pixel : 0;
    pixel_walk reading = walk_from(view, &view->input, own.first_pixel);
    pixel_walk writing = walk_from(view, &view->output, own.first_pixel);
    for (uint pixel = 0; pixel < own.pixels; pixel++) {
        const ulong later = reading.left <= pixels_ahead ? ahead + row_gap : ahead;
        __global const uchar *x = input + own.start + next_pixel(&reading, view, &view->input);
        __global uchar *y = output + own.output_start + next_pixel(&writing, view, &view->output);
        uint i = 0;
        for (; i < plain; i += LANES, x += VECTOR_BYTES, y += VECTOR_BYTES) {
            prefetch_line(x + later);
            write_vector(y, normalise(table, i, load_vector(x), none), streams);
        }
        for (; i < channels; i += LANES, x += VECTOR_BYTES, y += VECTOR_BYTES) {
            prefetch_line(x + later);
            const float16 values = normalise(table, i, load_some(x, channels - i), activation);
            if (i + LANES <= channels) {
                write_vector(y, values, streams);
            } else {
                store_some(y, channels - i, values);
            }
        }
    }
}

KERNEL(1) norm_whole(NORM_TENSORS, norm_pixels_args args) {
    channel_table table;
    scale_shift maps[NORM_CPU_BAND_CHANNELS];
    const uint first = (uint)group_index(args.norm.first_group) * args.item_bands;
    for (uint index = first; index < min(first + args.item_bands, (uint)args.all_bands); index++) {
        const band own = find_band(&args, index);
        const ulong ahead =
            find_band(&args, min(index + 1, (uint)args.all_bands - 1)).start - own.start;
        gather_channels(&args, own, ADDRESS(x), &table);
        for (uint group = 0; group < args.band_groups; group++) {
            maps[group] = group_scale_shift(gather_group(&args, own, &table, group), args.norm.eps);
        }
        for (uint group = 0; group < args.band_groups; group++) {
            spread_group(&args, maps[group], &table, group);
        }
        apply_band(&args, own, NORM_AFFINE(args), &table, ADDRESS(x), ADDRESS(y), ahead, 0);
    }
}

KERNEL(1) norm_gather(INPUT(x), OUTPUT(partials), norm_pixels_args args) {
    channel_table table;
    const band own = find_band(&args, (uint)(get_num_groups(0) - 1 - get_group_id(0)));
    gather_channels(&args, own, ADDRESS(x), &table);
    for (uint group = 0; group < args.band_groups; group++) {
        store_partial(ADDRESS(partials), partial_index(&args, own, group),
                      gather_group(&args, own, &table, group));
    }
}

KERNEL(1) norm_apply(NORM_TENSORS, INPUT(partials), norm_pixels_args args) {
    channel_table table;
    const band own = find_band(&args, (uint)get_group_id(0));
    for (uint group = 0; group < args.band_groups; group++) {
        const shifted_moments total =
            merge_partials(ADDRESS(partials), (own.first_group + group) / args.group_parts,
                           args.norm.partials, 0, 1);
        spread_group(&args, group_scale_shift(total, args.norm.eps), &table, group);
    }
    const uint pixels_ahead = (PREFETCH_BYTES - 1) / (args.band_channels.value * VALUE_BYTES) + 1;
    apply_band(&args, own, NORM_AFFINE(args), &table, ADDRESS(x), ADDRESS(y), 0, pixels_ahead);
}
