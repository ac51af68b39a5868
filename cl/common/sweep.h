/* Where an element of a sweep lies. */
#ifndef CL_COMMON_SWEEP_H
#define CL_COMMON_SWEEP_H

#include "common/sweep_args.h"

typedef struct sweep_place {
    index_t input; /* in elements */
    index_t output;
    long label;
} sweep_place;

INLINE sweep_place sweep_locate(const sweep *walk, index_t index) {
    sweep_place place = {0, 0, 0};
/* Unrolled, because an index known only at run time makes compilers copy the arguments to memory.
 */
#pragma unroll
    for (int i = 0; i < MAX_RANK; i++) {
        if (i >= (int)walk->rank) {
            break;
        }
        const index_t coordinate = split_off_index(&index, walk->axes[i].size);
        place.input += coordinate * (index_t)walk->axes[i].input_stride;
        place.output += coordinate * (index_t)walk->axes[i].output_stride;
        place.label += (long)coordinate * walk->label_steps[i];
    }
    return place;
}

#endif
