#include "partition.h"

typedef struct compilation {
    ep_partition *partition;
    ep_graph graph;
    ep_match *matches;
    const OrtValueInfo **ports; /* the fused node's inputs, then its outputs */
    size_t input_count;
    size_t output_count;
} compilation;

static OrtStatus *upload_constant(ep_stream *stream, const ep_value *value, ep_tensor *tensor) {
    const ep_shape *shape = &value->shape;
    uint64_t bytes = 0;
    EP_TRY(ep_status(pentacl_tensor_desc_init(&tensor->desc, shape->dtype, shape->rank, shape->dims,
                                              PENTACL_LAYOUT_CONTIGUOUS)));
    EP_TRY(ep_status(pentacl_tensor_desc_span(&tensor->desc, &bytes)));
    EP_TRY(
        ep_status(pentacl_buffer_create(stream->settings->runtime, bytes, NULL, &tensor->buffer)));
    return ep_status(
        pentacl_buffer_write(stream->queue, tensor->buffer, 0, ep_constant_data(value), bytes));
}

static OrtStatus *add_step(ep_partition *partition, const ep_match *match) {
    ep_step *step = &partition->steps[partition->step_count++];
    step->layer = match->layer;
    step->output = &partition->slots[ep_match_output(match)->index];
    for (size_t role = 0; role < EP_ROLES; role++) {
        const ep_value *value = match->operands[role];
        if (!value) {
            continue;
        }
        ep_slot *slot = step->operands[role] = &partition->slots[value->index];
        slot->readers++;
        slot->last_reader = partition->step_count;
        if (slot->is_constant && !slot->tensor.buffer) {
            EP_TRY(upload_constant(&partition->stream, value, &slot->tensor));
        }
    }
    return NULL;
}

static OrtStatus *read_ports(compilation *job, const OrtNode *fused_node) {
    EP_TRY(ort->Node_GetNumInputs(fused_node, &job->input_count));
    EP_TRY(ort->Node_GetNumOutputs(fused_node, &job->output_count));
    job->ports = ep_allocate(job->input_count + job->output_count, sizeof(OrtValueInfo *));
    if (!job->ports) {
        return ep_out_of_memory();
    }
    EP_TRY(ort->Node_GetInputs(fused_node, job->ports, job->input_count));
    return ort->Node_GetOutputs(fused_node, job->ports + job->input_count, job->output_count);
}

static OrtStatus *find_port(const OrtValueInfo *const *ports, size_t count, const ep_value *value,
                            size_t *index) {
    *index = EP_NOWHERE;
    for (size_t i = 0; i < count && !value->is_constant; i++) {
        const char *name = "";
        EP_TRY(ports[i] ? ort->GetValueInfoName(ports[i], &name) : NULL);
        *index = strcmp(name, value->name) == 0 ? i : *index;
    }
    return NULL;
}

static OrtStatus *add_slot(const compilation *job, const ep_value *value) {
    ep_slot *slot = &job->partition->slots[job->partition->slot_count++];
    slot->dtype = value->shape.dtype;
    slot->is_constant = value->is_constant;
    EP_TRY(find_port(job->ports, job->input_count, value, &slot->input_index));
    return find_port(job->ports + job->input_count, job->output_count, value, &slot->output_index);
}

static OrtStatus *compile(compilation *job, const ep_settings *settings, const OrtGraph *source,
                          const OrtNode *fused_node) {
    ep_partition *partition = job->partition;
    const ep_graph *graph = &job->graph;
    EP_TRY(ep_stream_open(&partition->stream, settings));
    EP_TRY(ep_graph_read(source, &job->graph));
    for (size_t i = 0; i < graph->node_count; i++) {
        graph->nodes[i].is_claimed = true;
    }
    EP_TRY(ep_match_graph(&job->graph, &job->matches));
    EP_TRY(read_ports(job, fused_node));
    partition->slots = ep_allocate(graph->value_count, sizeof *partition->slots);
    partition->steps = ep_allocate(graph->node_count, sizeof *partition->steps);
    if (!partition->slots || !partition->steps) {
        return ep_out_of_memory();
    }
    for (size_t i = 0; i < graph->value_count; i++) {
        EP_TRY(add_slot(job, &graph->values[i]));
    }
    for (size_t i = 0; i < graph->node_count; i++) {
        const ep_node *node = &graph->nodes[i];
        if (!node->match) {
            return ep_fail(ORT_EP_FAIL, "a %s node was assigned but fits no layer", node->type);
        }
        EP_TRY(ep_ends_layer(node) ? add_step(partition, node->match) : NULL);
    }
    return NULL;
}

OrtStatus *ep_partition_create(const ep_settings *settings, const OrtGraph *source,
                               const OrtNode *fused_node, ep_partition **partition) {
    compilation job = {.partition = ep_allocate(1, sizeof **partition)};
    if (!job.partition) {
        return ep_out_of_memory();
    }
    pthread_mutex_init(&job.partition->lock, NULL);
    OrtStatus *status = compile(&job, settings, source, fused_node);
    ep_graph_destroy(&job.graph);
    free(job.matches);
    free(job.ports);
    if (status) {
        ep_partition_destroy(job.partition);
    } else {
        *partition = job.partition;
    }
    return status;
}

void ep_partition_destroy(ep_partition *partition) {
    if (!partition) {
        return;
    }
    for (size_t i = 0; i < partition->step_count; i++) {
        pentacl_weights_destroy(partition->steps[i].layer.conv.params.packed_weights);
    }
    for (size_t i = 0; i < partition->slot_count; i++) {
        if (partition->slots[i].is_constant) {
            pentacl_buffer_destroy(partition->slots[i].tensor.buffer);
        }
    }
    ep_stream_close(&partition->stream);
    pthread_mutex_destroy(&partition->lock);
    free(partition->slots);
    free(partition->steps);
    free(partition);
}
