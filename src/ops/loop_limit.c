#include "ops/loop_limit.h"

static int64_t elements_walked(const pcl_problem *problem, const pcl_launch *launch) {
    int64_t most = 0;
    for (size_t i = 0; i < PCL_MAX_KERNEL_BUFFERS; i++) {
        const pcl_slot slot = launch->buffers[i].slot;
        if (slot == PCL_INPUT || slot == PCL_OUTPUT) {
            most = pcl_max(most, pcl_tensor_elements(&problem->tensors[slot]));
        }
    }
    return most;
}

bool pcl_loops_finish(const pcl_builder *builder, const pcl_launch *launch) {
    if (!builder->device->cuts_long_loops) {
        return true;
    }
    if (launch->loop_rounds != 0) {
        return launch->loop_rounds <= PCL_MAX_LOOP_ROUNDS;
    }
    int64_t share = elements_walked(builder->problem, launch);
    for (size_t axis = 0; axis < 3; axis++) {
        share = pcl_ceil_div(share, pcl_max(launch->groups[axis], 1));
        share = pcl_ceil_div(share, pcl_max(launch->items[axis], 1));
    }
    return share <= PCL_MAX_WALKED_ELEMENTS;
}
