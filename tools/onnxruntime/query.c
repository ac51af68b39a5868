#include "query.h"

ep_value *ep_input(const ep_node *node, size_t index) {
    return node && index < node->input_count ? node->inputs[index] : NULL;
}

ep_value *ep_other_input(const ep_node *node, const ep_value *known) {
    return ep_input(node, ep_input(node, 0) == known ? 1 : 0);
}

ep_node *ep_free_node(ep_node *node, const char *type) {
    return node && !node->match && strcmp(node->type, type) == 0 ? node : NULL;
}

bool ep_has_users(const ep_value *value, size_t count) {
    return value && value->use_count == count && !value->is_output;
}

ep_node *ep_sole_user(const ep_value *value, const char *type) {
    return ep_has_users(value, 1) ? ep_free_node(value->users[0], type) : NULL;
}

ep_node *ep_private_producer(const ep_value *value, const char *type) {
    return ep_has_users(value, 1) ? ep_free_node(value->producer, type) : NULL;
}

bool ep_is_float(const ep_value *value) {
    const pentacl_dtype dtype = value ? value->shape.dtype : PENTACL_DTYPE_NONE;
    return dtype == PENTACL_F32 || dtype == PENTACL_F16 || dtype == PENTACL_BF16;
}

const void *ep_constant_data(const ep_value *value) {
    const OrtValue *tensor = NULL;
    const void *data = NULL;
    const bool found = value && value->is_constant &&
                       ep_succeeded(ort->ValueInfo_GetInitializerValue(value->info, &tensor)) &&
                       tensor && ep_succeeded(ort->GetTensorData(tensor, &data));
    return found ? data : NULL;
}

ep_list ep_constant_ints(const ep_value *value) {
    ep_list list = {0};
    const void *data = ep_constant_data(value);
    const int64_t count = data ? ep_shape_elements(&value->shape) : 0;
    if (count > 0 && count <= EP_MAX_LIST && value->shape.dtype == PENTACL_I64) {
        list.count = (size_t)count;
        memcpy(list.at, data, list.count * sizeof(int64_t));
    }
    return list;
}

bool ep_constant_is_all(const ep_value *value, bool one) {
    static const float f32_one = 1.0F;
    static const uint16_t f16_one = 0x3c00;
    static const uint16_t bf16_one = 0x3f80;
    static const void *const ones[] = {
        [PENTACL_F32] = &f32_one, [PENTACL_F16] = &f16_one, [PENTACL_BF16] = &bf16_one};
    const char *data = ep_is_float(value) ? ep_constant_data(value) : NULL;
    if (!data) {
        return false;
    }
    const void *wanted = one ? ones[value->shape.dtype] : &(const uint32_t){0};
    const size_t size = pentacl_dtype_size(value->shape.dtype);
    for (int64_t left = ep_shape_elements(&value->shape); left > 0; left--, data += size) {
        if (memcmp(data, wanted, size) != 0) {
            return false;
        }
    }
    return true;
}

/* The attribute's size in bytes: 0 if it is absent, and more than capacity if it was not read. */
static size_t read_attribute(const ep_node *node, const char *name, OrtOpAttrType type, void *data,
                             size_t capacity) {
    const OrtOpAttr *attribute = NULL;
    size_t size = 0;
    if (!ep_succeeded(ort->Node_GetAttributeByName(node->handle, name, &attribute)) || !attribute) {
        return 0;
    }
    return ep_succeeded(ort->ReadOpAttr(attribute, type, data, capacity, &size)) ? size : SIZE_MAX;
}

int64_t ep_attribute_int(const ep_node *node, const char *name, int64_t absent) {
    read_attribute(node, name, ORT_OP_ATTR_INT, &absent, sizeof absent);
    return absent;
}

float ep_attribute_float(const ep_node *node, const char *name, float absent) {
    read_attribute(node, name, ORT_OP_ATTR_FLOAT, &absent, sizeof absent);
    return absent;
}

ep_list ep_attribute_ints(const ep_node *node, const char *name) {
    ep_list list = {0};
    const size_t size = read_attribute(node, name, ORT_OP_ATTR_INTS, list.at, sizeof list.at);
    list.count = size <= sizeof list.at ? size / sizeof(int64_t) : 0;
    return list;
}

size_t ep_attribute_floats(const ep_node *node, const char *name, float values[EP_MAX_LIST]) {
    const size_t capacity = EP_MAX_LIST * sizeof(float);
    const size_t size = read_attribute(node, name, ORT_OP_ATTR_FLOATS, values, capacity);
    return size <= capacity ? size / sizeof(float) : 0;
}

int ep_attribute_choice(const ep_node *node, const char *name, const char *const *choices) {
    char text[64] = {0};
    if (read_attribute(node, name, ORT_OP_ATTR_STRING, text, sizeof text - 1) == 0) {
        return 0;
    }
    int index = 0;
    while (choices[index] && strcmp(choices[index], text) != 0) {
        index++;
    }
    return index;
}
