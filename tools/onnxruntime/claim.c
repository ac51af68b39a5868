/* A node's stage is the most times that any path to it has left pentacl for another provider. The
 * layers of one stage are a partition: no path between two of them leaves it. */
#include "claim.h"

#include "layers/layer.h"

typedef struct claim {
    ep_graph graph;
    ep_match *matches;
    size_t *stages; /* by node */
    const OrtNode **members;
} claim;

static size_t *stage_of(const claim *job, const ep_node *node) {
    return &job->stages[node - job->graph.nodes];
}

static size_t earliest_stage(const claim *job, const ep_node *node) {
    size_t stage = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        const ep_node *producer = node->inputs[i] ? node->inputs[i]->producer : NULL;
        if (producer) {
            const size_t ready = *stage_of(job, producer) + (producer->match && !node->match);
            stage = ready > stage ? ready : stage;
        }
    }
    return stage;
}

/* Returns the last stage. */
static size_t assign_stages(const claim *job) {
    size_t last = 0;
    for (size_t i = 0; i < job->graph.node_count; i++) {
        const ep_node *node = &job->graph.nodes[i];
        const size_t stage = job->stages[i] = earliest_stage(job, node);
        for (size_t j = 0; ep_ends_layer(node) && j < node->match->node_count; j++) {
            *stage_of(job, node->match->nodes[j]) = stage;
        }
        last = stage > last ? stage : last;
    }
    return last;
}

static OrtStatus *claim_stage(const claim *job, size_t stage, OrtEpGraphSupportInfo *support) {
    size_t count = 0;
    for (size_t i = 0; i < job->graph.node_count; i++) {
        if (job->graph.nodes[i].match && job->stages[i] == stage) {
            job->members[count++] = job->graph.nodes[i].handle;
        }
    }
    const OrtNodeFusionOptions options = {.ort_version_supported = EP_API_VERSION,
                                          .drop_constant_initializers = true};
    return count == 0 ? NULL
                      : ort->GetEpApi()->EpGraphSupportInfo_AddNodesToFuse(support, job->members,
                                                                           count, &options);
}

static OrtStatus *claim_stages(claim *job, const OrtGraph *source, OrtEpGraphSupportInfo *support) {
    EP_TRY(ep_graph_read(source, &job->graph));
    EP_TRY(ep_match_graph(&job->graph, &job->matches));
    job->stages = ep_allocate(job->graph.node_count, sizeof *job->stages);
    job->members = ep_allocate(job->graph.node_count, sizeof(OrtNode *));
    if (!job->stages || !job->members) {
        return ep_out_of_memory();
    }
    const size_t last = assign_stages(job);
    for (size_t stage = 0; stage <= last; stage++) {
        EP_TRY(claim_stage(job, stage, support));
    }
    return NULL;
}

OrtStatus *ep_claim_nodes(const OrtGraph *source, OrtEpGraphSupportInfo *support) {
    claim job = {0};
    OrtStatus *status = claim_stages(&job, source, support);
    ep_graph_destroy(&job.graph);
    free(job.matches);
    free(job.stages);
    free(job.members);
    return status;
}
