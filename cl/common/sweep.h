/* Where an element of a sweep lies. */
#ifndef CL_COMMON_SWEEP_H
#define CL_COMMON_SWEEP_H

#include "common/divide.h"
#include "common/elements.h"
#include "common/sweep_args.h"

typedef struct sweep_place {
    index_t input; /* in elements */
    index_t output;
    long label;
} sweep_place;

INLINE sweep_place sweep_locate(const sweep *walk, index_t index) {
    sweep_place place = {0, 0, 0};
#pragma unroll
    for (int i = 0; i < MAX_RANK; i++) {
        if (i < walk->rank) {
#if WIDE_INDICES
            const ulong coordinate = index % walk->axes[i].size;
            index /= walk->axes[i].size;
#else
            const uint coordinate = split_off(&index, walk->axes[i].divisor);
#endif
            place.input += coordinate * (index_t)walk->axes[i].input_stride;
            place.output += coordinate * (index_t)walk->axes[i].output_stride;
            place.label += (long)coordinate * walk->axes[i].label_step;
        }
    }
    return place;
}

#endif
