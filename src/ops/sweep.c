#include "ops/sweep.h"

#include "core/arith.h"
#include "ops/divisor.h"

static void insert_by_output_stride(sweep *walk, sweep_axis axis) {
    int64_t place = walk->rank++;
    for (; place > 0 && walk->axes[place - 1].output_stride > axis.output_stride; place--) {
        walk->axes[place] = walk->axes[place - 1];
    }
    walk->axes[place] = axis;
}

static bool continues(const sweep_axis *inner, const sweep_axis *outer) {
    return outer->input_stride == inner->input_stride * inner->size &&
           outer->output_stride == inner->output_stride * inner->size &&
           outer->label_step == inner->label_step * (int64_t)inner->size;
}

static void join_axes(sweep *walk) {
    int64_t joined = 0;
    for (int64_t i = 0; i < walk->rank; i++) {
        if (joined > 0 && continues(&walk->axes[joined - 1], &walk->axes[i])) {
            walk->axes[joined - 1].size *= walk->axes[i].size;
        } else {
            walk->axes[joined++] = walk->axes[i];
        }
    }
    walk->rank = joined;
}

void pcl_sweep_init(sweep *walk, const pentacl_tensor_desc *input,
                    const pentacl_tensor_desc *output, const int64_t *shape,
                    const int32_t *label_steps) {
    *walk = (sweep){.elements = 1};
    for (int32_t i = 0; i < output->rank; i++) {
        if (shape[i] > 1) {
            insert_by_output_stride(walk, (sweep_axis){.size = (u64)shape[i],
                                                       .input_stride = (u64)input->strides[i],
                                                       .output_stride = (u64)output->strides[i],
                                                       .label_step = label_steps[i]});
            walk->elements *= (u64)shape[i];
        }
    }
    join_axes(walk);
    for (int64_t i = 0; i < walk->rank; i++) {
        walk->axes[i].divisor = pcl_divisor(pcl_min((int64_t)walk->axes[i].size, INT32_MAX));
    }
}
