#include "layers/layer.h"

static const struct {
    const char *type;
    bool (*match)(ep_node *node, ep_match *match);
} anchors[] = {
    {"Conv", ep_match_conv},
    {"InstanceNormalization", ep_match_instance_norm},
    {"GroupNormalization", ep_match_group_norm},
    {"Resize", ep_match_resize},
    {"Upsample", ep_match_resize},
    {"Trilu", ep_match_trilu},
};

static void match_node(ep_node *node, ep_match *match) {
    for (size_t i = 0; i < EP_COUNT(anchors); i++) {
        if (ep_free_node(node, anchors[i].type) && anchors[i].match(node, match)) {
            for (size_t j = 0; j < match->node_count; j++) {
                match->nodes[j]->match = match;
            }
        }
    }
}

OrtStatus *ep_match_graph(ep_graph *graph, ep_match **matches) {
    *matches = ep_allocate(graph->node_count, sizeof **matches);
    if (!*matches) {
        return ep_out_of_memory();
    }
    for (size_t i = 0; i < graph->node_count; i++) {
        match_node(&graph->nodes[i], &(*matches)[i]);
    }
    return NULL;
}

bool ep_ends_layer(const ep_node *node) {
    return node->match && node->match->nodes[node->match->node_count - 1] == node;
}

ep_value *ep_match_output(const ep_match *match) {
    return match->nodes[match->node_count - 1]->outputs[0];
}

void ep_match_add(ep_match *match, ep_node *node) {
    if (node) {
        match->nodes[match->node_count++] = node;
    }
}

/* x * Sigmoid(x) */
static bool match_gate(ep_match *match, const ep_value *value) {
    for (size_t i = 0; i < 2 && ep_has_users(value, 2); i++) {
        ep_node *sigmoid = ep_free_node(value->users[i], "Sigmoid");
        ep_node *product = sigmoid ? ep_sole_user(sigmoid->outputs[0], "Mul") : NULL;
        if (product == value->users[1 - i]) {
            ep_match_add(match, sigmoid);
            ep_match_add(match, product);
            return true;
        }
    }
    return false;
}

pentacl_activation ep_match_activation(ep_match *match) {
    const ep_value *value = ep_match_output(match);
    ep_node *relu = ep_sole_user(value, "Relu");
    if (relu) {
        ep_match_add(match, relu);
        return PENTACL_ACTIVATION_RELU;
    }
    ep_node *swish = ep_sole_user(value, "Swish");
    if (swish && ep_attribute_float(swish, "alpha", 1.0F) == 1.0F) {
        ep_match_add(match, swish);
        return PENTACL_ACTIVATION_SILU;
    }
    return match_gate(match, value) ? PENTACL_ACTIVATION_SILU : PENTACL_ACTIVATION_NONE;
}

pentacl_args ep_call_args(const ep_call *call) {
    pentacl_args args = PENTACL_ARGS_DEFAULTS;
    args.input.buffer = call->operands[EP_INPUT].buffer;
    args.weight.buffer = call->operands[EP_WEIGHT].buffer;
    args.bias.buffer = call->operands[EP_BIAS].buffer;
    args.gamma.buffer = call->operands[EP_GAMMA].buffer;
    args.beta.buffer = call->operands[EP_BETA].buffer;
    args.residual.buffer = call->operands[EP_RESIDUAL].buffer;
    return args;
}

const pentacl_tensor_desc *ep_call_desc(const ep_call *call, ep_role role) {
    return call->operands[role].buffer ? &call->operands[role].desc : NULL;
}
