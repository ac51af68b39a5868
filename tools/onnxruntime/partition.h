/* The layers that run together. Its constants are on the device, and it keeps nothing of the graph.
 * Planning takes microseconds, so each run plans anew for the sizes that it gets. */
#ifndef EP_PARTITION_H
#define EP_PARTITION_H

#include "layers/layer.h"

#include <pthread.h>

#define EP_NOWHERE SIZE_MAX

/* A value of the graph. */
typedef struct ep_slot {
    pentacl_dtype dtype; /* in the model; f32 may be f16 on the device */
    bool is_constant;
    size_t input_index; /* in the fused node, or EP_NOWHERE */
    size_t output_index;
    size_t readers;
    size_t last_reader; /* a step; 0 if no layer reads it */
    ep_tensor tensor;
} ep_slot;

typedef struct ep_step {
    ep_layer layer;
    ep_slot *operands[EP_ROLES];
    ep_slot *output;
} ep_step;

typedef struct ep_partition {
    OrtNodeComputeInfo compute; /* first, so that each is the other's address */
    size_t number;              /* in its session */
    pthread_mutex_t lock;       /* runs go in turn */
    ep_stream stream;
    ep_slot *slots;
    size_t slot_count;
    ep_step *steps;
    size_t step_count;
} ep_partition;

OrtStatus *ep_partition_create(const ep_settings *settings, const OrtGraph *source,
                               const OrtNode *fused_node, ep_partition **partition);
void ep_partition_destroy(ep_partition *partition);

/* Uploads the context's inputs, runs the layers, and downloads its outputs. */
OrtStatus *ep_partition_run(ep_partition *partition, OrtKernelContext *context);

#endif
