/* Any descriptions and parameters as a plan: a status and a message, and no overflow on the way.
 * With stand-ins for kernels, a valid problem goes through all of each variant's arithmetic. */
#include "fuzz.h"

#include "reference/call.h"
#include "shim/shim.h"

#include <math.h>

typedef struct source {
    const uint8_t *data;
    size_t size;
} source;

static uint8_t next_byte(source *from) {
    if (from->size == 0) {
        return 0;
    }
    from->size--;
    return *from->data++;
}

/* Mostly small, since most rules compare small numbers; else near a power of two of either sign. */
static int64_t next_number(source *from) {
    const uint8_t first = next_byte(from);
    if (first < 192) {
        return first;
    }
    const uint8_t second = next_byte(from);
    const uint64_t near = (UINT64_C(1) << first % 64) + second % 3 - 1;
    return (int64_t)(second < 224 ? near : 0 - near);
}

static double next_real(source *from) {
    static const double special[] = {0.0, 1e-5, 0.5, -1.0, 1e-300, 1e300, INFINITY, NAN};
    const uint8_t first = next_byte(from);
    return first < 8 ? special[first] : first / 16.0;
}

static void next_numbers(source *from, int64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        numbers[i] = next_number(from);
    }
}

/* Dense where that can be, with the strides or the alignment then spoilt on request. */
static pentacl_tensor_desc next_tensor(source *from) {
    pentacl_tensor_desc desc = {.dtype = (pentacl_dtype)(next_byte(from) % 15)};
    if (desc.dtype == PENTACL_DTYPE_NONE) {
        return desc;
    }
    const uint8_t form = next_byte(from);
    desc.rank = next_byte(from) % (PENTACL_MAX_RANK + 2);
    const size_t axes = desc.rank > PENTACL_MAX_RANK ? 0 : (size_t)desc.rank;
    next_numbers(from, desc.shape, axes);
    pentacl_tensor_desc dense;
    if (pentacl_tensor_desc_init(&dense, desc.dtype, desc.rank, desc.shape,
                                 (pentacl_layout)(form % 4)) == PENTACL_OK) {
        desc = dense;
    }
    next_numbers(from, desc.strides, form & 4 ? axes : 0);
    desc.alignment = form & 8 ? (uint32_t)next_number(from) : desc.alignment;
    return desc;
}

static void next_conv(source *from, pentacl_conv_params *conv) {
    next_numbers(from, conv->stride, 2);
    next_numbers(from, conv->dilation, 2);
    next_numbers(from, conv->padding, 4);
    conv->groups = next_number(from);
    conv->eps = next_real(from);
    conv->activation = (pentacl_activation)(next_byte(from) % 4);
    conv->pad_mode = (pentacl_pad_mode)(next_byte(from) % 3);
    conv->math = (pentacl_math)(next_byte(from) % 3);
    conv->norm = (pentacl_norm)(next_byte(from) % 3);
    conv->output_dtype = (pentacl_dtype)(next_byte(from) % 15);
}

static void next_params(source *from, ref_call *call) {
    if (call->op == PENTACL_OP_UPSAMPLE_NEAREST2D) {
        call->upsample.mode = (pentacl_upsample_mode)(next_byte(from) % 3);
        for (size_t axis = 0; axis < 2; axis++) {
            call->upsample.size[axis] = next_byte(from) ? next_number(from) : -1;
            call->upsample.scale[axis] = next_real(from);
        }
    } else if (call->op == PENTACL_OP_GROUP_NORM) {
        call->group_norm.groups = next_number(from);
        call->group_norm.eps = next_real(from);
        call->group_norm.activation = (pentacl_activation)(next_byte(from) % 4);
    } else if (call->op == PENTACL_OP_TRIL) {
        call->tril.upper = next_byte(from) % 2;
        call->tril.diagonal = next_number(from);
    } else if (call->op == PENTACL_OP_CONV_INSTANCE_NORM_RELU) {
        next_conv(from, &call->conv);
    }
}

static void try_plan(pentacl_runtime *runtime, const ref_call *call) {
    pentacl_plan *plan = NULL;
    const pentacl_status status = ref_call_plan(runtime, call, NULL, &plan);
    if (status == PENTACL_OK) {
        uint64_t bytes = 1;
        pentacl_tensor_desc_span(pentacl_plan_output(plan), &bytes);
        fuzz_require((bytes == 0) == (pentacl_plan_launch_count(plan) == 0),
                     "only an empty output needs no launch");
    } else {
        fuzz_require(status == PENTACL_ERROR_INVALID || status == PENTACL_ERROR_UNSUPPORTED ||
                         status == PENTACL_ERROR_WOULD_COMPILE,
                     "bad input is told from a failing device");
        fuzz_require(plan == NULL && ref_last_error()[0] != '\0', "a refusal has a message");
    }
    pentacl_plan_destroy(plan);
}

static pentacl_runtime *open_as(const shim_device *device) {
    pentacl_runtime_options options = PENTACL_RUNTIME_OPTIONS_DEFAULTS;
    options.flags = PENTACL_RUNTIME_NO_DISK;
    pentacl_runtime *runtime = NULL;
    shim.device = device;
    fuzz_require(pentacl_runtime_create(&options, &runtime) == PENTACL_OK, "there is a device");
    return runtime;
}

static void try_every_variant(pentacl_runtime *runtime, ref_call call) {
    try_plan(runtime, &call);
    for (size_t i = 0; (call.options.variant = pentacl_op_variant(call.op, i)) != NULL; i++) {
        try_plan(runtime, &call);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static pentacl_runtime *runtimes[3];
    if (!runtimes[0]) {
        runtimes[0] = open_as(NULL);
        runtimes[1] = open_as(shim_find_device("nvidia"));
        runtimes[2] = open_as(&shim_llvmpipe);
    }
    source from = {data, size};
    ref_call call = ref_call_defaults((pentacl_op)(next_byte(&from) % (PENTACL_OP_COPY + 1)));
    call.options.aliasing = (pentacl_aliasing)(next_byte(&from) % 5);
    call.options.flags = PENTACL_PLAN_NO_COMPILE | (next_byte(&from) & PENTACL_PLAN_WIDE_INDICES);
    next_params(&from, &call);
    for (size_t slot = 0; slot < REF_SLOTS; slot++) {
        call.tensors[slot] = next_tensor(&from);
    }
    for (size_t i = 0; i < sizeof runtimes / sizeof(pentacl_runtime *); i++) {
        try_every_variant(runtimes[i], call);
    }
    return 0;
}
