/* Nearest Resize and Upsample. ONNX Runtime divides by the scale where pentacl multiplies by its
 * reciprocal, so a node is taken only after both have been worked out for every output pixel. */
#include "layers/layer.h"

#include <inttypes.h>
#include <math.h>

#define RANK 4
/* How far an axis of unknown size is compared ahead. A run compares a longer one itself. */
#define PROVEN_SIZE 65536
/* Releases of ONNX Runtime differ in how they round this near to a half. */
#define NEAR_HALF 1e-4F

enum { HALF_PIXEL, PYTORCH_HALF_PIXEL, ASYMMETRIC, TF_HALF_PIXEL, ALIGN_CORNERS };
static const char *const transforms[] = {"half_pixel",           "pytorch_half_pixel", "asymmetric",
                                         "tf_half_pixel_for_nn", "align_corners",      NULL};
enum { PREFER_FLOOR, PREFER_CEIL, FLOOR, CEIL, BEFORE_OPSET_11 };
static const char *const roundings[] = {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil",
                                        NULL};

typedef struct axis_sizes {
    int64_t input;
    int64_t output;
    float scale;
} axis_sizes;

static float onnx_coordinate(int transform, axis_sizes axis, float target) {
    const bool single = axis.output == 1;
    switch (transform) {
    case ASYMMETRIC:
        return target / axis.scale;
    case TF_HALF_PIXEL:
        return (target + 0.5F) / axis.scale;
    case ALIGN_CORNERS:
        return single ? 0.0F : target * (float)(axis.input - 1) / (float)(axis.output - 1);
    default:
        return single && transform == PYTORCH_HALF_PIXEL ? 0.0F
                                                         : (target + 0.5F) / axis.scale - 0.5F;
    }
}

/* NaN where releases differ. */
static float onnx_source(const ep_resize *resize, axis_sizes axis, float target) {
    const float place = onnx_coordinate(resize->transform, axis, target);
    int rounding = resize->rounding;
    if (rounding == BEFORE_OPSET_11) {
        rounding = axis.scale < 1.0F ? CEIL : FLOOR;
    }
    if (rounding == PREFER_FLOOR || rounding == PREFER_CEIL) {
        const float past_half = place - floorf(place) - 0.5F;
        if (past_half != 0.0F) {
            return fabsf(past_half) < NEAR_HALF ? NAN : roundf(place);
        }
    }
    return rounding == FLOOR || rounding == PREFER_FLOOR ? floorf(place) : ceilf(place);
}

static bool axis_agrees(const ep_resize *resize, axis_sizes axis) {
    if (axis.scale == 1.0F) {
        /* ONNX Runtime copies such an axis in most cases, but not in all. */
        return resize->transform != TF_HALF_PIXEL || onnx_source(resize, axis, 0.0F) == 0.0F;
    }
    const float ratio = (float)(1.0 / axis.scale);
    const float offset = resize->params.mode == PENTACL_UPSAMPLE_EXACT ? 0.5F : 0.0F;
    const float last = (float)(axis.input - 1);
    for (int64_t i = 0; i < axis.output; i++) {
        const float target = (float)i;
        const float ours = axis.input == axis.output ? target : floorf((target + offset) * ratio);
        const float theirs = onnx_source(resize, axis, target);
        if (isnan(theirs) || fminf(ours, last) != fminf(fmaxf(theirs, 0.0F), last)) {
            return false;
        }
    }
    return true;
}

static axis_sizes sizes_of(const ep_resize *resize, size_t side, int64_t input) {
    const double scale = resize->params.scale[side];
    const int64_t given = resize->params.size[side];
    return (axis_sizes){input, given >= 0 ? given : (int64_t)floor(scale * (double)input),
                        (float)scale};
}

static OrtStatus *run(ep_layer *layer, ep_call *call) {
    const pentacl_tensor_desc *input = ep_call_desc(call, EP_INPUT);
    for (size_t side = 0; side < 2; side++) {
        const axis_sizes axis = sizes_of(&layer->resize, side, input->shape[2 + side]);
        if (axis.output > PROVEN_SIZE && !axis_agrees(&layer->resize, axis)) {
            return ep_fail(ORT_NOT_IMPLEMENTED,
                           "Resize from %" PRId64 " to %" PRId64 " pixels would not be exact",
                           axis.input, axis.output);
        }
    }
    pentacl_plan *plan = NULL;
    EP_TRY(ep_status(pentacl_plan_upsample_nearest2d(call->stream->settings->runtime, input, NULL,
                                                     &layer->resize.params, NULL, &plan)));
    return ep_stream_run(call->stream, plan, ep_call_args(call), call->last_use, call->output);
}

/* input is -1 for any size. */
static bool is_exact(const ep_resize *resize, size_t side, int64_t input) {
    const float scale = (float)resize->params.scale[side];
    if (!(scale >= 1.0F / PROVEN_SIZE && scale <= PROVEN_SIZE) || input > INT32_MAX) {
        return false;
    }
    if (input >= 0) {
        const axis_sizes axis = sizes_of(resize, side, input);
        /* Some releases find the size from a product in f32, others in f64. */
        const bool size_is_sure =
            resize->params.size[side] >= 0 || (int64_t)(scale * (float)input) == axis.output;
        return size_is_sure && axis.output <= PROVEN_SIZE && axis_agrees(resize, axis);
    }
    int exponent = 0;
    const bool halves = frexpf(scale, &exponent) == 0.5F && resize->transform != PYTORCH_HALF_PIXEL;
    return (scale == floorf(scale) || halves) && resize->transform != ALIGN_CORNERS &&
           axis_agrees(resize, (axis_sizes){INT64_MAX, PROVEN_SIZE, scale});
}

/* The node's scales or sizes, in the order of its axes. Returns their count. */
static size_t read_amounts(const ep_node *node, float scales[EP_MAX_LIST], ep_list *sizes) {
    if (node->version < 9) {
        return ep_attribute_floats(node, "scales", scales);
    }
    const ep_value *value = ep_input(node, node->version < 11 ? 1 : 2);
    const int64_t count = value ? ep_shape_elements(&value->shape) : 0;
    if (count == 0) {
        *sizes = ep_constant_ints(ep_input(node, 3));
        return sizes->count;
    }
    const void *data = ep_constant_data(value);
    if (!data || count < 0 || count > RANK) {
        return 0;
    }
    memcpy(scales, data, (size_t)count * sizeof(float));
    return (size_t)count;
}

static bool read_target(const ep_node *node, const ep_shape *input,
                        pentacl_upsample_params *params) {
    float scales[EP_MAX_LIST] = {0};
    ep_list sizes = {0};
    const size_t count = read_amounts(node, scales, &sizes);
    ep_list axes = ep_attribute_ints(node, "axes");
    axes = axes.count != 0 ? axes : (ep_list){RANK, {0, 1, 2, 3}};
    params->scale[0] = params->scale[1] = 1.0;
    for (size_t i = 0; i < count && count == axes.count; i++) {
        const int64_t axis = axes.at[i] < 0 ? axes.at[i] + RANK : axes.at[i];
        if (axis < 0 || axis >= RANK || (sizes.count != 0 && input->dims[axis] <= 0)) {
            return false;
        }
        const float scale = sizes.count ? (float)sizes.at[i] / (float)input->dims[axis] : scales[i];
        if (axis >= 2) {
            params->scale[axis - 2] = scale;
            params->size[axis - 2] = sizes.count ? sizes.at[i] : -1;
        } else if (scale != 1.0F) {
            return false;
        }
    }
    return count == axes.count;
}

static bool read_method(const ep_node *node, ep_resize *resize) {
    static const char *const modes[] = {"nearest", NULL};
    static const char *const policies[] = {"stretch", NULL};
    resize->transform = ep_attribute_choice(node, "coordinate_transformation_mode", transforms);
    resize->rounding = ep_attribute_choice(node, "nearest_mode", roundings);
    const bool known = transforms[resize->transform] && roundings[resize->rounding] &&
                       modes[ep_attribute_choice(node, "mode", modes)] &&
                       policies[ep_attribute_choice(node, "keep_aspect_ratio_policy", policies)];
    if (node->version < 11) {
        resize->transform = ASYMMETRIC;
        resize->rounding = BEFORE_OPSET_11;
    }
    return known && !ep_attribute_int(node, "antialias", 0);
}

bool ep_match_resize(ep_node *node, ep_match *match) {
    const ep_shape *input = &ep_input(node, 0)->shape;
    match->layer = (ep_layer){.run = run, .resize.params = PENTACL_UPSAMPLE_DEFAULTS};
    match->operands[EP_INPUT] = ep_input(node, 0);
    ep_match_add(match, node);
    ep_resize *resize = &match->layer.resize;
    /* Without axes, four scales tell the rank. */
    const bool is_image =
        input->rank == RANK || (input->rank < 0 && !ep_attribute_ints(node, "axes").count);
    if (input->dtype == PENTACL_DTYPE_NONE || !is_image || !read_method(node, resize) ||
        !read_target(node, input, &resize->params)) {
        return false;
    }
    for (; resize->params.mode <= PENTACL_UPSAMPLE_EXACT; resize->params.mode++) {
        if (is_exact(resize, 0, input->dims[2]) && is_exact(resize, 1, input->dims[3])) {
            return true;
        }
    }
    return false;
}
