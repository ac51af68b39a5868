/* Whether a view maps two indices to one address.
 *
 * It does if steps d[axis], not all zero and each smaller than its axis, give a sum of
 * d * stride of zero. In the usual view each stride exceeds the reach of all smaller ones, and the
 * search ends at once. Interleaved axes make it a subset-sum problem, so its effort is bounded. */
#include "core/arith.h"
#include "core/tensor.h"

#define SEARCH_BUDGET 100000

typedef struct sorted_axis {
    int64_t stride;
    int64_t last;        /* its highest index */
    int64_t inner_reach; /* the distance that the axes before it can cover together */
} sorted_axis;

/* Whether the first `count` axes can cover exactly this distance. True once the budget is spent. */
/* NOLINTNEXTLINE(misc-no-recursion): one level an axis */
static bool can_cover(const sorted_axis *axes, int32_t count, int64_t distance, int64_t *budget) {
    if (distance == 0 || count == 0) {
        return distance == 0;
    }
    const sorted_axis *axis = &axes[count - 1];
    const int64_t target = distance < 0 ? -distance : distance;
    const int64_t highest = pcl_min(axis->last, (target + axis->inner_reach) / axis->stride);
    const int64_t lowest = pcl_max(-axis->last, (target - axis->inner_reach) / axis->stride);
    for (int64_t step = lowest; step <= highest; step++) {
        if (--*budget < 0 || can_cover(axes, count - 1, target - step * axis->stride, budget)) {
            return true;
        }
    }
    return false;
}

/* Keeps the axes longer than 1, by rising stride, and returns their number. */
static int32_t sort_axes(const pentacl_tensor_desc *desc, sorted_axis *axes) {
    int32_t count = 0;
    for (int32_t axis = 0; axis < desc->rank; axis++) {
        if (desc->shape[axis] > 1) {
            int32_t place = count++;
            for (; place > 0 && axes[place - 1].stride > desc->strides[axis]; place--) {
                axes[place] = axes[place - 1];
            }
            axes[place] = (sorted_axis){desc->strides[axis], desc->shape[axis] - 1, 0};
        }
    }
    for (int32_t i = 1; i < count; i++) {
        axes[i].inner_reach = axes[i - 1].inner_reach + axes[i - 1].last * axes[i - 1].stride;
    }
    return count;
}

bool pcl_tensor_overlaps_itself(const pentacl_tensor_desc *desc) {
    if (pcl_tensor_elements(desc) == 0) {
        return false;
    }
    sorted_axis axes[PENTACL_MAX_RANK];
    const int32_t count = sort_axes(desc, axes);
    if (count > 0 && axes[0].stride == 0) {
        return true;
    }
    int64_t budget = SEARCH_BUDGET;
    for (int32_t outer = 1; outer < count; outer++) {
        const sorted_axis *axis = &axes[outer];
        for (int64_t step = 1; step <= axis->last && step * axis->stride <= axis->inner_reach;
             step++) {
            if (--budget < 0 || can_cover(axes, outer, step * axis->stride, &budget)) {
                return true;
            }
        }
    }
    return false;
}
