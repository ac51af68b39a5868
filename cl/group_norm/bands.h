/* The part of a channels-last tensor that one work-group takes. */
#ifndef CL_GROUP_NORM_BANDS_H
#define CL_GROUP_NORM_BANDS_H

#include "common/divide.h"
#include "group_norm/phases.h"

typedef struct band {
    ulong start;       /* of its first value in the tensor, in bytes */
    ulong first_group; /* counted over all samples */
    uint first_channel;
    uint slice;
    uint pixels;
} band;

/* The slices of a band have neighbouring indices. */
INLINE band find_band(const norm_pixels_args *args, uint index) {
    band own;
    own.slice = split_off(&index, args->slices);
    const uint across = split_off(&index, args->bands);
    const ulong sample = index;
    const uint first_pixel = own.slice * args->slice_pixels;
    own.pixels = min(args->slice_pixels, args->pixels - first_pixel);
    own.first_group = (sample * args->bands.value + across) * args->band_groups;
    own.first_channel = across * args->band_groups * args->group_channels.value;
    own.start =
        ((sample * args->pixels + first_pixel) * args->channels + own.first_channel) * VALUE_BYTES;
    return own;
}

INLINE uint band_channels(const norm_pixels_args *args) {
    return args->band_groups * args->group_channels.value;
}

INLINE ulong partial_index(const norm_pixels_args *args, band own, uint group) {
    return (own.first_group + group) * args->slices.value + own.slice;
}

#endif
