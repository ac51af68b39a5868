#include "layers/layer.h"

static OrtStatus *run(ep_layer *layer, ep_call *call) {
    pentacl_tril_params params = layer->tril;
    const ep_tensor *diagonal = &call->operands[EP_DIAGONAL];
    if (diagonal->buffer) {
        uint64_t bytes = 0;
        EP_TRY(ep_status(pentacl_tensor_desc_span(&diagonal->desc, &bytes)));
        if (bytes != sizeof params.diagonal) {
            return ep_fail(ORT_INVALID_ARGUMENT, "Trilu's k must be a single number");
        }
        memcpy(&params.diagonal, diagonal->host, sizeof params.diagonal);
    }
    pentacl_plan *plan = NULL;
    EP_TRY(ep_status(pentacl_plan_tril(call->stream->settings->runtime,
                                       ep_call_desc(call, EP_INPUT), NULL, &params, NULL, &plan)));
    return ep_stream_run(call->stream, plan, ep_call_args(call), call->last_use, call->output);
}

bool ep_match_trilu(ep_node *node, ep_match *match) {
    ep_value *input = ep_input(node, 0);
    ep_value *diagonal = ep_input(node, 1);
    match->layer = (ep_layer){.run = run, .tril = PENTACL_TRIL_DEFAULTS};
    match->layer.tril.upper = ep_attribute_int(node, "upper", 1) != 0;
    match->operands[EP_INPUT] = input;
    ep_match_add(match, node);
    if (input->shape.dtype == PENTACL_DTYPE_NONE || input->shape.rank < 2) {
        return false;
    }
    if (!diagonal || diagonal->is_constant) {
        const ep_list given = ep_constant_ints(diagonal);
        match->layer.tril.diagonal = given.at[0];
        return !diagonal || given.count == 1;
    }
    /* The host reads it, so it must come from outside the partition. */
    match->operands[EP_DIAGONAL] = diagonal;
    return !diagonal->producer || !diagonal->producer->match;
}
