#include "reference/tensor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

int64_t ref_desc_count(const pentacl_tensor_desc *desc) {
    /* Unsigned, because the other axes of an empty tensor may have any size. */
    uint64_t count = 1;
    for (int axis = 0; axis < desc->rank; axis++)
        count *= (uint64_t)desc->shape[axis];
    return (int64_t)count;
}

int64_t ref_desc_offset(const pentacl_tensor_desc *desc, int64_t index) {
    int64_t offset = 0;
    for (int axis = desc->rank - 1; axis >= 0 && index > 0; axis--) {
        const int64_t size = desc->shape[axis];
        /* Checks spend most of their time here, and 32-bit division is several times faster. */
        const int64_t outer =
            (index | size) >> 32 ? index / size : (uint32_t)index / (uint32_t)size;
        offset += (index - outer * size) * desc->strides[axis];
        index = outer;
    }
    return offset;
}

int64_t ref_desc_extent(const pentacl_tensor_desc *desc) {
    const int64_t count = ref_desc_count(desc);
    return count == 0 ? 0 : ref_desc_offset(desc, count - 1) + 1;
}

pentacl_status ref_tensor_create(const pentacl_tensor_desc *desc, ref_tensor *tensor) {
    return ref_tensor_create_periodic(desc, INT64_MAX, tensor);
}

pentacl_status ref_tensor_create_periodic(const pentacl_tensor_desc *desc, int64_t period,
                                          ref_tensor *tensor) {
    const pentacl_tensor_desc own_desc = *desc;
    *tensor = (ref_tensor){0};
    uint64_t span = 0;
    REF_TRY_API(pentacl_tensor_desc_span(&own_desc, &span));
    const int64_t extent = ref_desc_extent(&own_desc);
    const int64_t stored = extent < period ? extent : period;
    const size_t bytes = (size_t)stored * pentacl_dtype_size(own_desc.dtype);
    void *data = malloc(bytes ? bytes : 1);
    if (!data)
        return ref_fail(PENTACL_ERROR_OUT_OF_MEMORY,
                        "the host has no memory for a tensor of %" PRIu64 " bytes", span);
    memset(data, REF_POISON, bytes);
    *tensor = (ref_tensor){own_desc, data, stored};
    return PENTACL_OK;
}

void ref_tensor_destroy(ref_tensor *tensor) {
    free(tensor->data);
    *tensor = (ref_tensor){0};
}

static void *element_at(const ref_tensor *tensor, int64_t index) {
    return ref_tensor_at(tensor, ref_desc_offset(&tensor->desc, index));
}

double ref_tensor_get(const ref_tensor *tensor, int64_t index) {
    return ref_element_load(tensor->desc.dtype, element_at(tensor, index));
}

void ref_tensor_set(ref_tensor *tensor, int64_t index, double value) {
    ref_element_store(tensor->desc.dtype, element_at(tensor, index), value);
}

static void get_evenly_spaced(const ref_tensor *tensor, int64_t offset, int64_t stride,
                              int64_t count, double *values) {
    const pentacl_dtype dtype = tensor->desc.dtype;
    const float *floats = tensor->data;
    const int64_t period = tensor->period;
    const int64_t step = stride % period;
    int64_t at = offset % period;
    for (int64_t i = 0; i < count; i++) {
        values[i] =
            dtype == PENTACL_F32 ? floats[at] : ref_element_load(dtype, ref_tensor_at(tensor, at));
        at += at + step < period ? step : step - period;
    }
}

static int64_t row_length(const pentacl_tensor_desc *desc) {
    return desc->rank ? desc->shape[desc->rank - 1] : 1;
}

static int64_t row_stride(const pentacl_tensor_desc *desc) {
    return desc->rank ? desc->strides[desc->rank - 1] : 0;
}

void ref_tensor_get_many(const ref_tensor *tensor, int64_t index, int64_t count, double *values) {
    const pentacl_tensor_desc *desc = &tensor->desc;
    for (int64_t done = 0; done < count;) {
        const int64_t in_row = row_length(desc) - (index + done) % row_length(desc);
        const int64_t length = in_row < count - done ? in_row : count - done;
        get_evenly_spaced(tensor, ref_desc_offset(desc, index + done), row_stride(desc), length,
                          values + done);
        done += length;
    }
}

static void assign_row(ref_tensor *target, const ref_tensor *source, int64_t index) {
    const pentacl_tensor_desc *to = &target->desc;
    const pentacl_tensor_desc *from = &source->desc;
    const int64_t target_start = ref_desc_offset(to, index);
    const int64_t source_start = ref_desc_offset(from, index);
    for (int64_t i = 0; i < row_length(to); i++) {
        void *element = ref_tensor_at(target, target_start + i * row_stride(to));
        const void *original = ref_tensor_at(source, source_start + i * row_stride(from));
        if (to->dtype == from->dtype)
            ref_element_copy(to->dtype, element, original);
        else
            ref_element_store(to->dtype, element, ref_element_load(from->dtype, original));
    }
}

void ref_tensor_assign(ref_tensor *target, const ref_tensor *source) {
    const int64_t count = ref_desc_count(&target->desc);
    for (int64_t index = 0; index < count; index += row_length(&target->desc))
        assign_row(target, source, index);
}
