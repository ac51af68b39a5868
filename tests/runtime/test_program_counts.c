/* How many programs random shapes need, on every profile. */
#include "core/status.h"
#include "plan/plan.h"
#include "reference/table.h"
#include "runtime/cache/hash.h"
#include "runtime/stand_in_kernels.h"
#include "runtime/support/samples.h"
#include "runtime/support/sandbox.h"
#include "shim/shim.h"

#define MAX_PROGRAMS 1024

static uint64_t programs[MAX_PROGRAMS];
static size_t program_count;
static size_t hopper_count; /* of those */

static uint64_t fingerprint(const pcl_program_spec *spec) {
    uint64_t hash = pcl_hash(spec->source, strlen(spec->source), 0);
    for (size_t i = 0; i < PCL_MAX_DEFINES && spec->defines[i].name != NULL; i++) {
        hash = pcl_hash(spec->defines[i].name, strlen(spec->defines[i].name), hash);
        hash = pcl_hash(&spec->defines[i].value, sizeof spec->defines[i].value, hash);
    }
    return hash;
}

static pentacl_status count_program(const pcl_program_spec *spec, bool may_compile) {
    const uint64_t wanted = fingerprint(spec);
    for (size_t i = 0; i < program_count; i++) {
        if (programs[i] == wanted) {
            return PENTACL_OK;
        }
    }
    if (!may_compile) {
        return PCL_FAIL(PENTACL_ERROR_WOULD_COMPILE, "%s is not loaded", spec->source);
    }
    assert_true(program_count < MAX_PROGRAMS);
    programs[program_count++] = wanted;
    hopper_count += strcmp(spec->source, "conv/hopper.cl") == 0;
    return PENTACL_OK;
}

/* Small sizes are as likely as large ones. */
static int64_t random_size(ref_random *random, int64_t most_bits) {
    return ref_random_between(random, 1, INT64_C(1) << ref_random_between(random, 1, most_bits));
}

static pentacl_status plan_random_shapes(pentacl_runtime *runtime, ref_call like,
                                         pentacl_layout layout, int count) {
    ref_random random = {(uint64_t)like.op};
    for (int done = 0; done < count;) {
        const int64_t shape[] = {random_size(&random, 4), random_size(&random, 9),
                                 random_size(&random, 9), random_size(&random, 9)};
        const int64_t conv_outputs = random_size(&random, 9);
        const int64_t channels = shape[1] > conv_outputs ? shape[1] : conv_outputs;
        /* The smallest device still has to hold the output. */
        const int64_t width = like.op == PENTACL_OP_LINEAR ? conv_outputs : shape[3];
        if (shape[0] * channels * shape[2] * (width > shape[3] ? width : shape[3]) > 1 << 22 ||
            shape[2] * shape[3] == 1) {
            continue;
        }
        ref_call call = sample_call(like.op, like.tensors[REF_INPUT].dtype, layout, shape);
        call.options = like.options;
        if (ref_call_has(&call, REF_WEIGHT)) {
            call.tensors[REF_WEIGHT].shape[ref_operator_of(like.op)->weight_is_transposed] =
                conv_outputs;
        }
        pentacl_plan *plan = NULL;
        PCL_TRY(ref_call_plan(runtime, &call, NULL, &plan));
        pentacl_plan_destroy(plan);
        done++;
    }
    return PENTACL_OK;
}

typedef bool (*check_fn)(pentacl_runtime *runtime, ref_call like, pentacl_layout layout);

static bool needs_few_programs(pentacl_runtime *runtime, ref_call like, pentacl_layout layout) {
    expect_ok(plan_random_shapes(runtime, like, layout, 200));
    pcl_set_error("200 shapes need %zu programs, %zu of them Hopper's", program_count,
                  hopper_count);
    /* A convolution's programs are mostly the implicit GEMMs', which serve every window. Hopper's
     * are compiled for a tile, a way to load it and a way to store it. */
    return program_count > 0 && hopper_count <= 24 &&
           program_count - hopper_count <= (ref_slot_info(like.op, REF_WEIGHT) ? 16U : 8U);
}

static bool plans_once_warm(pentacl_runtime *runtime, ref_call like, pentacl_layout layout) {
    const pentacl_warm_options options = {sizeof options, 0, UINT64_C(1) << like.op,
                                          UINT64_C(1) << like.tensors[REF_INPUT].dtype};
    like.options.flags = PENTACL_PLAN_NO_COMPILE;
    return pentacl_runtime_warm(runtime, &options) == PENTACL_OK &&
           plan_random_shapes(runtime, like, layout, 1000) == PENTACL_OK;
}

static void plan_activations(pentacl_runtime *runtime, ref_call call, pentacl_activation first,
                             pentacl_activation post) {
    if (call.op == PENTACL_OP_GROUP_NORM) {
        call.group_norm.activation = first;
    } else {
        call.conv.activation = first;
        call.conv.post_activation = post;
    }
    if (ref_call_has_prelu(&call)) {
        expect_ok(pentacl_tensor_desc_init(&call.tensors[REF_SLOPE], PENTACL_F32, 1, (int64_t[]){1},
                                           PENTACL_LAYOUT_CONTIGUOUS));
    }
    pentacl_plan *plan = NULL;
    expect_ok(ref_call_plan(runtime, &call, NULL, &plan));
    pentacl_plan_destroy(plan);
}

static bool activations_share_programs(pentacl_runtime *runtime, ref_call like,
                                       pentacl_layout layout) {
    if (like.op != PENTACL_OP_GROUP_NORM && like.op != PENTACL_OP_CONV_INSTANCE_NORM_RELU) {
        return true;
    }
    const ref_call call =
        sample_call(like.op, like.tensors[REF_INPUT].dtype, layout, (int64_t[]){2, 64, 32, 32});
    plan_activations(runtime, call, PENTACL_ACTIVATION_RELU, PENTACL_ACTIVATION_NONE);
    const size_t for_relu = program_count;
    for (pentacl_activation next = 0; pentacl_activation_name(next) != NULL; next++) {
        plan_activations(runtime, call, next, PENTACL_ACTIVATION_NONE);
        plan_activations(runtime, call, PENTACL_ACTIVATION_NONE, next);
    }
    pcl_set_error("ReLU needs %zu programs, and all activations %zu", for_relu, program_count);
    return program_count <= for_relu + 1;
}

static bool is_fast_without_compiling(pentacl_runtime *runtime, ref_call call) {
    call.options.flags = PENTACL_PLAN_NO_COMPILE;
    pentacl_plan *plan = NULL;
    expect_ok(ref_call_plan(runtime, &call, NULL, &plan));
    const bool is_fast = strcmp(plan->choice.variant->name, "general") != 0;
    pentacl_plan_destroy(plan);
    return is_fast;
}

/* Planes that are staged whole, planes too large for that, and too few of them. */
static bool odd_scans_are_fast_once_warm(pentacl_runtime *runtime, ref_call like,
                                         pentacl_layout layout) {
    if (like.op != PENTACL_OP_CROSS_SCAN || layout != PENTACL_LAYOUT_CONTIGUOUS) {
        return true;
    }
    static const int64_t shapes[][4] = {{1, 64, 150, 151}, {1, 64, 244, 251}, {1, 2, 150, 151}};
    bool is_fast = plans_once_warm(runtime, like, layout);
    for (size_t i = 0; is_fast && i < sizeof shapes / sizeof *shapes; i++) {
        ref_call call = sample_call(like.op, like.tensors[REF_INPUT].dtype, layout, shapes[i]);
        is_fast = is_fast_without_compiling(runtime, call);
        pcl_set_error("shape %zu takes general", i);
    }
    return is_fast;
}

/* A slice of the channels, and a crop. */
static bool norm_views_are_fast_once_warm(pentacl_runtime *runtime, ref_call like,
                                          pentacl_layout layout) {
    if (like.op != PENTACL_OP_GROUP_NORM) {
        return true;
    }
    bool is_fast = plans_once_warm(runtime, like, layout);
    for (int axis = 1; is_fast && axis <= 3; axis += 2) {
        ref_call call =
            sample_call(like.op, like.tensors[REF_INPUT].dtype, layout, (int64_t[]){4, 64, 40, 48});
        pentacl_tensor_desc *input = &call.tensors[REF_INPUT];
        call.tensors[REF_OUTPUT] = *input;
        int64_t whole[4];
        memcpy(whole, input->shape, sizeof whole);
        whole[axis] *= 2;
        expect_ok(pentacl_tensor_desc_init(input, input->dtype, 4, whole, layout));
        input->shape[axis] /= 2;
        is_fast = is_fast_without_compiling(runtime, call);
        pcl_set_error("half of axis %d takes general", axis);
    }
    return is_fast;
}

static bool pools_need_no_more_once_warm(pentacl_runtime *runtime, ref_call like,
                                         pentacl_layout layout) {
    if (like.op != PENTACL_OP_POOL2D) {
        return true;
    }
    const pentacl_dtype dtype = like.tensors[REF_INPUT].dtype;
    const pentacl_warm_options options = {sizeof options, 0, UINT64_C(1) << like.op,
                                          UINT64_C(1) << dtype};
    expect_ok(pentacl_runtime_warm(runtime, &options));
    const size_t warm = program_count;
    ref_call call = sample_call(like.op, dtype, layout, (int64_t[]){2, 96, 30, 30});
    call.pool.window[0] = call.pool.window[1] = 3;
    for (call.pool.mode = 0; call.pool.mode <= PENTACL_POOL_AVERAGE; call.pool.mode++) {
        pentacl_plan *plan = NULL;
        expect_ok(ref_call_plan(runtime, &call, NULL, &plan));
        pentacl_plan_destroy(plan);
    }
    pcl_set_error("the warm-up left out %zu programs", program_count - warm);
    return program_count == warm;
}

static int count_failures(const sandbox *box, check_fn check) {
    pentacl_runtime *runtime = open_runtime(&box->library_options);
    int failures = 0;
    for (pentacl_op op = 0; pentacl_op_name(op) != NULL; op++) {
        for (pentacl_dtype dtype = PENTACL_F32; dtype <= PENTACL_BF16; dtype++) {
            for (pentacl_layout layout = 0; layout <= PENTACL_LAYOUT_CHANNELS_LAST; layout++) {
                ref_call like = ref_call_defaults(op);
                like.tensors[REF_INPUT].dtype = dtype;
                program_count = hopper_count = 0;
                if (!check(runtime, like, layout)) {
                    print_error("%s, %s, layout %d, on %s: %s\n", pentacl_op_name(op),
                                pentacl_dtype_name(dtype), (int)layout,
                                info_of(runtime).device_name, pentacl_last_error());
                    failures++;
                }
            }
        }
    }
    pentacl_runtime_destroy(runtime);
    return failures;
}

static void check_on_every_device(const sandbox *box, check_fn check) {
    int failures = count_failures(box, check);
    for (shim.device = shim_devices; shim.device->name != NULL; shim.device++) {
        failures += count_failures(box, check);
    }
    assert_int_equal(failures, 0);
}

static void two_hundred_shapes_need_few_programs(void **state) {
    check_on_every_device(*state, needs_few_programs);
}

static void after_warming_up_no_shape_would_compile(void **state) {
    check_on_every_device(*state, plans_once_warm);
}

static void all_activations_need_at_most_one_program_more(void **state) {
    check_on_every_device(*state, activations_share_programs);
}

static void warming_up_loads_both_modes_of_pooling(void **state) {
    check_on_every_device(*state, pools_need_no_more_once_warm);
}

static void warming_up_loads_the_scans_of_large_odd_planes(void **state) {
    check_on_every_device(*state, odd_scans_are_fast_once_warm);
}

static void a_warm_up_covers_views_of_group_norm(void **state) {
    check_on_every_device(*state, norm_views_are_fast_once_warm);
}

int main(void) {
    stand_in_request = count_program;
    const struct CMUnitTest tests[] = {
        sandbox_test(two_hundred_shapes_need_few_programs),
        sandbox_test(after_warming_up_no_shape_would_compile),
        sandbox_test(warming_up_loads_both_modes_of_pooling),
        sandbox_test(warming_up_loads_the_scans_of_large_odd_planes),
        sandbox_test(all_activations_need_at_most_one_program_more),
        sandbox_test(a_warm_up_covers_views_of_group_norm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
