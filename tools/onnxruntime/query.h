/* Questions that patterns ask of nodes and values. Those that take pointers take NULL too, so that
 * a pattern reads as a chain. */
#ifndef EP_QUERY_H
#define EP_QUERY_H

#include "graph.h"

#define EP_MAX_LIST 16

typedef struct ep_list {
    size_t count; /* 0 for one that is absent, not constant or too long */
    int64_t at[EP_MAX_LIST];
} ep_list;

ep_value *ep_input(const ep_node *node, size_t index);
/* The operand of a node with two that is not `known`. */
ep_value *ep_other_input(const ep_node *node, const ep_value *known);
/* The node, if it is of that type and no layer has taken it. */
ep_node *ep_free_node(ep_node *node, const char *type);
/* Whether exactly that many nodes read the value, and nothing else does. */
bool ep_has_users(const ep_value *value, size_t count);
/* The value's only user, or the producer of a value with one user, as ep_free_node gives it. */
ep_node *ep_sole_user(const ep_value *value, const char *type);
ep_node *ep_private_producer(const ep_value *value, const char *type);

/* f32, f16 or bf16. */
bool ep_is_float(const ep_value *value);
/* NULL unless it is a constant. */
const void *ep_constant_data(const ep_value *value);
ep_list ep_constant_ints(const ep_value *value);
/* Whether it is a float constant whose elements are all 1, or else all +0. */
bool ep_constant_is_all(const ep_value *value, bool one);

int64_t ep_attribute_int(const ep_node *node, const char *name, int64_t absent);
float ep_attribute_float(const ep_node *node, const char *name, float absent);
ep_list ep_attribute_ints(const ep_node *node, const char *name);
/* Returns the count, as ep_list has it. */
size_t ep_attribute_floats(const ep_node *node, const char *name, float values[EP_MAX_LIST]);
/* The place of a text attribute in a list that ends with NULL: 0 if it is absent, and the NULL's
 * if it is not in the list. */
int ep_attribute_choice(const ep_node *node, const char *name, const char *const *choices);

#endif
