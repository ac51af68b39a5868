#include "ops/weights.h"

#include "core/system.h"

#include <stdatomic.h>

struct pentacl_weights {
    atomic_size_t references;
    pentacl_runtime *runtime;
    pentacl_buffer *buffer;
    pentacl_tensor_desc desc; /* of the tensor that was packed */
};

void pcl_weights_retain(pentacl_weights *weights) { atomic_fetch_add(&weights->references, 1); }

pentacl_buffer *pcl_weights_buffer(const pentacl_weights *weights) { return weights->buffer; }

void pentacl_weights_destroy(pentacl_weights *weights) {
    if (weights && atomic_fetch_sub(&weights->references, 1) == 1) {
        pentacl_buffer_destroy(weights->buffer);
        pentacl_runtime_destroy(weights->runtime);
        pcl_free(weights);
    }
}
