/* Tensors in host memory, laid out as on the device. */
#ifndef REF_TENSOR_H
#define REF_TENSOR_H

#include "reference/element.h"
#include "reference/error.h"

/* Every byte that holds no element. It reads as NaN in each float type. */
#define REF_POISON 0xFF

/* An "index" counts elements in row-major order; an "offset" counts them in memory. */
int64_t ref_desc_count(const pentacl_tensor_desc *desc);
int64_t ref_desc_offset(const pentacl_tensor_desc *desc, int64_t index);
/* The elements from the first to the last, gaps included. */
int64_t ref_desc_extent(const pentacl_tensor_desc *desc);

typedef struct ref_tensor {
    pentacl_tensor_desc desc;
    void *data;
    /* The elements in data. Where that is less than the extent, memory repeats with this period,
     * so a tensor of gigabytes costs the host a megabyte. */
    int64_t period;
} ref_tensor;

/* Holds the whole extent, poisoned. */
pentacl_status ref_tensor_create(const pentacl_tensor_desc *desc, ref_tensor *tensor);
/* Holds at most `period` elements, poisoned. */
pentacl_status ref_tensor_create_periodic(const pentacl_tensor_desc *desc, int64_t period,
                                          ref_tensor *tensor);
/* Leaves it all zeros. Does nothing to a tensor that is so already. */
void ref_tensor_destroy(ref_tensor *tensor);

static inline void *ref_tensor_at(const ref_tensor *tensor, int64_t offset) {
    const int64_t stored = offset < tensor->period ? offset : offset % tensor->period;
    return (char *)tensor->data + (size_t)stored * pentacl_dtype_size(tensor->desc.dtype);
}

double ref_tensor_get(const ref_tensor *tensor, int64_t index);
void ref_tensor_set(ref_tensor *tensor, int64_t index, double value);
/* The `count` elements from `index` on; much faster than one at a time. */
void ref_tensor_get_many(const ref_tensor *tensor, int64_t index, int64_t count, double *values);

/* Copies between tensors of one shape, changing layout and type. Within a type, bits are kept. */
void ref_tensor_assign(ref_tensor *target, const ref_tensor *source);

#endif
