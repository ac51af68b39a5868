/* Sees a group norm's tensors as samples of channels of rows of pixels, with a stride for each. */
#include "ops/divisor.h"
#include "ops/group_norm/shared.h"

#define MAX_PLANE INT32_MAX

/* Consecutive axes that step through memory as one. */
typedef struct merged_axes {
    int64_t size;
    int64_t stride;
} merged_axes;

/* Merges axes from *axis down, and leaves *axis at the first that does not follow on. */
static merged_axes merge_axes(const pentacl_tensor_desc *desc, int32_t *axis) {
    merged_axes merged = {1, 0};
    for (; *axis >= 2; --*axis) {
        if (merged.size == 1) {
            merged.stride = desc->strides[*axis];
        } else if (desc->shape[*axis] > 1 && desc->strides[*axis] != merged.size * merged.stride) {
            break;
        }
        merged.size *= desc->shape[*axis];
    }
    return merged;
}

static int64_t row_width(const pentacl_tensor_desc *desc) {
    int32_t axis = desc->rank - 1;
    return merge_axes(desc, &axis).size;
}

/* The strides of an axis of size 1 become 0. */
static bool find_strides(const pentacl_tensor_desc *desc, int64_t width, norm_strides *strides) {
    int32_t axis = desc->rank - 1;
    const merged_axes pixels = merge_axes(desc, &axis);
    merged_axes rows = merge_axes(desc, &axis);
    if (axis >= 2 || (rows.size > 1 && pixels.size != width)) {
        return false;
    }
    if (pixels.size > width) {
        rows = (merged_axes){pixels.size / width, width * pixels.stride};
    }
    const int64_t bytes = (int64_t)pentacl_dtype_size(desc->dtype);
    const int64_t row = rows.size > 1 ? rows.stride * bytes : 0;
    const int64_t pixel = pixels.size > 1 ? pixels.stride * bytes : 0;
    *strides = (norm_strides){.sample = (u64)(desc->shape[0] > 1 ? desc->strides[0] * bytes : 0),
                              .channel = (u64)(desc->shape[1] > 1 ? desc->strides[1] * bytes : 0),
                              .row = (u32)row,
                              .pixel = (u32)pixel};
    return row <= UINT32_MAX && pixel <= UINT32_MAX;
}

bool pcl_norm_view_of(const pcl_problem *problem, pentacl_layout layout, norm_view *view) {
    const pentacl_tensor_desc *input = &problem->tensors[PCL_INPUT];
    const pentacl_tensor_desc *output = &problem->tensors[PCL_OUTPUT];
    const pcl_norm_shape shape = pcl_norm_shape_of(problem);
    const int64_t width = pcl_min(row_width(input), row_width(output));
    *view = (norm_view){0};
    if (shape.plane > MAX_PLANE || !find_strides(input, width, &view->input) ||
        !find_strides(output, width, &view->output)) {
        return false;
    }
    view->width = pcl_divisor(width);
    view->rows = pcl_divisor(shape.plane / width);
    const u64 bytes = (u64)shape.value_bytes;
    if (layout == PENTACL_LAYOUT_CONTIGUOUS) {
        return width == 1 || (view->input.pixel == bytes && view->output.pixel == bytes);
    }
    return shape.channels == 1 || (view->input.channel == bytes && view->output.channel == bytes);
}

int64_t pcl_norm_view_alignment(const pcl_problem *problem, pcl_slot slot, pentacl_layout layout,
                                const norm_view *view) {
    const norm_strides *strides = slot == PCL_INPUT ? &view->input : &view->output;
    const u64 bits = (u64)pcl_tensor_alignment(&problem->tensors[slot]) | VEC16_BYTES |
                     strides->sample | strides->row |
                     (layout == PENTACL_LAYOUT_CONTIGUOUS ? strides->channel : strides->pixel);
    return pcl_lowest_bit((int64_t)bits);
}
