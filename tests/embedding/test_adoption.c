/* What an engine may rely on when it lends its handles. */
#include "runtime/support/interposers.h"
#include "runtime/support/samples.h"
#include "runtime/support/sandbox.h"
#include "shim/shim.h"

#include <malloc.h>
#include <stdlib.h>

#define SIDE 4
#define MATRIX_BYTES (SIDE * SIDE * sizeof(float))
#define SUB_BUFFER_AT 4096

/* The engine's own objects: a context on two devices, a queue on each, and a buffer of ones. */
typedef struct host {
    cl_device_id devices[2];
    cl_context context;
    cl_command_queue queues[2];
    cl_mem memory;
} host;

static host open_host(void) {
    host own = {0};
    cl_platform_id platform = NULL;
    cl_uint count = 0;
    expect_cl(clGetPlatformIDs(1, &platform, NULL));
    expect_cl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, own.devices, &count));
    if (count < 2) {
        own.devices[1] = own.devices[0];
    }
    own.context = clCreateContext(NULL, count < 2 ? 1 : 2, own.devices, NULL, NULL, NULL);
    for (size_t i = 0; i < 2; i++) {
        own.queues[i] = clCreateCommandQueue(own.context, own.devices[i], 0, NULL);
    }
    float ones[2 * SUB_BUFFER_AT / sizeof(float)];
    for (size_t i = 0; i < sizeof ones / sizeof *ones; i++) {
        ones[i] = 1;
    }
    own.memory = clCreateBuffer(own.context, CL_MEM_COPY_HOST_PTR, sizeof ones, ones, NULL);
    assert_non_null(own.memory);
    return own;
}

static void close_host(const host *own) {
    expect_cl(clReleaseMemObject(own->memory));
    expect_cl(clReleaseCommandQueue(own->queues[0]) | clReleaseCommandQueue(own->queues[1]));
    expect_cl(clReleaseContext(own->context));
}

/* pentacl's objects on one of the engine's devices, with a plan for a small tril. */
typedef struct guest {
    pentacl_runtime *runtime;
    pentacl_queue *queue;
    pentacl_plan *plan;
} guest;

static pentacl_tensor_desc matrix(void) {
    pentacl_tensor_desc desc;
    expect_ok(pentacl_tensor_desc_init(&desc, PENTACL_F32, 2, (int64_t[]){SIDE, SIDE},
                                       PENTACL_LAYOUT_CONTIGUOUS));
    return desc;
}

static guest open_guest(const host *own, size_t device, const pentacl_runtime_options *options) {
    guest made = {0};
    const pentacl_tensor_desc desc = matrix();
    expect_ok(pentacl_runtime_adopt(own->context, own->devices[device], options, &made.runtime));
    expect_ok(pentacl_queue_adopt(made.runtime, own->queues[device], &made.queue));
    expect_ok(pentacl_plan_tril(made.runtime, &desc, NULL, NULL, NULL, &made.plan));
    return made;
}

static void close_guest_in_order(const guest *lodger, const char *order) {
    for (; *order != '\0'; order++) {
        if (*order == 'r') {
            pentacl_runtime_destroy(lodger->runtime);
        } else if (*order == 'q') {
            pentacl_queue_destroy(lodger->queue);
        } else {
            pentacl_plan_destroy(lodger->plan);
        }
    }
}

static pentacl_args operands(cl_mem input, uint64_t input_offset, cl_mem output,
                             uint64_t output_offset) {
    pentacl_args args = PENTACL_ARGS_DEFAULTS;
    args.input = (pentacl_operand){pentacl_buffer_from_cl(input), input_offset};
    args.output = (pentacl_operand){pentacl_buffer_from_cl(output), output_offset};
    return args;
}

static void expect_triangle_at(const host *own, size_t device, size_t offset) {
    float values[SIDE][SIDE];
    expect_cl(clEnqueueReadBuffer(own->queues[device], own->memory, CL_TRUE, offset, sizeof values,
                                  values, 0, NULL, NULL));
    for (int i = 0; i < SIDE * SIDE; i++) {
        assert_int_equal((int)values[i / SIDE][i % SIDE], i % SIDE <= i / SIDE);
    }
}

static void objects_go_in_any_order_with_work_in_flight(void **state) {
    const sandbox *box = *state;
    const host own = open_host();
    const char *orders[] = {"rqp", "rpq", "qrp", "qpr", "prq", "pqr"};
    for (size_t i = 0; i < 6; i++) {
        cl_event gate = clCreateUserEvent(own.context, NULL);
        const long references = shim_seen.references;
        const guest lodger = open_guest(&own, 0, &box->library_options);
        pentacl_args args = operands(own.memory, 0, own.memory, (i + 1) * MATRIX_BYTES);
        pentacl_args_set_cl_events(&args, 1, &gate, NULL);
        expect_ok(pentacl_run(lodger.queue, lodger.plan, &args));
        close_guest_in_order(&lodger, orders[i]);
        assert_int_equal(shim_seen.references, references);
        expect_cl(clSetUserEventStatus(gate, CL_COMPLETE) | clReleaseEvent(gate));
        expect_triangle_at(&own, 0, (i + 1) * MATRIX_BYTES);
    }
    close_host(&own);
}

static void the_engine_may_let_go_first(void **state) {
    const sandbox *box = *state;
    const host own = open_host();
    const guest lodger = open_guest(&own, 0, &box->library_options);
    close_host(&own);
    sample data;
    expect_ok(sample_open(&data, lodger.runtime, lodger.queue, small_call(PENTACL_OP_TRIL)));
    expect_ok(ref_instance_run(&data.instance));
    assert_true(sample_is_right(&data));
    sample_close(&data);
    close_guest_in_order(&lodger, "rqp");
}

static void sub_buffers_are_seen_through(void **state) {
    const sandbox *box = *state;
    const host own = open_host();
    const guest lodger = open_guest(&own, 0, &box->library_options);
    const cl_buffer_region region = {SUB_BUFFER_AT, 2 * MATRIX_BYTES};
    cl_mem part = clCreateSubBuffer(own.memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);

    pentacl_args args = operands(own.memory, SUB_BUFFER_AT + 16, part, 0);
    expect_invalid(pentacl_run(lodger.queue, lodger.plan, &args), "overlaps");
    args = operands(own.memory, 0, part, MATRIX_BYTES + 16);
    expect_invalid(pentacl_run(lodger.queue, lodger.plan, &args), "too small");
    args = operands(part, 0, part, MATRIX_BYTES);
    expect_ok(pentacl_run(lodger.queue, lodger.plan, &args));
    expect_triangle_at(&own, 0, SUB_BUFFER_AT + MATRIX_BYTES);

    expect_cl(clReleaseMemObject(part));
    close_guest_in_order(&lodger, "pqr");
    close_host(&own);
}

static void two_devices_share_a_context_and_a_cache(void **state) {
    sandbox *box = *state;
    const host own = open_host();
    if (own.devices[0] == own.devices[1]) {
        close_host(&own);
        skip();
    }
    box->library_options.cache_dir = box->cache_dir;
    for (size_t device = 2; device-- > 0;) {
        const guest lodger = open_guest(&own, device, &box->library_options);
        assert_int_equal(info_of(lodger.runtime).device_index, device);
        assert_int_equal(info_of(lodger.runtime).programs_built, device);
        const size_t offset = (device + 1) * MATRIX_BYTES;
        const pentacl_args args = operands(own.memory, 0, own.memory, offset);
        expect_ok(pentacl_run(lodger.queue, lodger.plan, &args));
        expect_triangle_at(&own, device, offset);
        pentacl_queue *queue = NULL;
        expect_invalid(pentacl_queue_adopt(lodger.runtime, own.queues[1 - device], &queue),
                       "another device");
        close_guest_in_order(&lodger, "pqr");
    }
    close_host(&own);
}

static void handles_of_another_context_are_refused(void **state) {
    const sandbox *box = *state;
    const host own = open_host();
    const host other = open_host();
    const guest lodger = open_guest(&own, 0, &box->library_options);
    pentacl_queue *queue = NULL;
    expect_invalid(pentacl_queue_adopt(lodger.runtime, other.queues[0], &queue), "another context");
    pentacl_args args = operands(other.memory, 0, own.memory, 0);
    expect_invalid(pentacl_run(lodger.queue, lodger.plan, &args), "another context");

    cl_event foreign = clCreateUserEvent(other.context, NULL);
    args = operands(own.memory, 0, own.memory, MATRIX_BYTES);
    pentacl_args_set_cl_events(&args, 1, &foreign, NULL);
    expect_invalid(pentacl_run(lodger.queue, lodger.plan, &args), "wait_list");
    expect_cl(clSetUserEventStatus(foreign, CL_COMPLETE) | clReleaseEvent(foreign));
    close_guest_in_order(&lodger, "pqr");
    close_host(&other);
    close_host(&own);
}

static void plan_run_and_destroy(const host *own, const guest *lodger, int rounds) {
    const pentacl_tensor_desc desc = matrix();
    pentacl_args args = operands(own->memory, 0, own->memory, MATRIX_BYTES);
    for (int round = 1; round <= rounds; round++) {
        pentacl_plan *plan = NULL;
        pentacl_event *event = NULL;
        args.event = &event;
        expect_ok(pentacl_plan_tril(lodger->runtime, &desc, NULL, NULL, NULL, &plan));
        const long allocations = heap.allocations;
        expect_ok(pentacl_run(lodger->queue, plan, &args));
        assert_int_equal(heap.allocations, allocations);
        pentacl_plan_destroy(plan);
        pentacl_event_destroy(event);
        if (round % 100 == 0) {
            expect_ok(pentacl_queue_finish(lodger->queue));
        }
    }
}

static void memory_stays_flat(void **state) {
    const sandbox *box = *state;
    const host own = open_host();
    const guest lodger = open_guest(&own, 0, &box->library_options);
    plan_run_and_destroy(&own, &lodger, 1000);
    const long blocks = heap.live_blocks;
    const long references = shim_seen.references;
    const size_t heap_bytes = mallinfo2().uordblks; /* the driver's included */
    plan_run_and_destroy(&own, &lodger, 100000);
    assert_int_equal(heap.live_blocks, blocks);
    assert_int_equal(shim_seen.references, references);
    assert_true(mallinfo2().uordblks < heap_bytes + 500000);
    close_guest_in_order(&lodger, "pqr");
    close_host(&own);
}

static void verbose_mode_logs_each_call(void **state) {
    sandbox *box = *state;
    const host own = open_host();
    box->library_options.log_level = PENTACL_LOG_WARNING;
    setenv("PENTACL_VERBOSE", "1", 1);
    const guest lodger = open_guest(&own, 0, &box->library_options);
    unsetenv("PENTACL_VERBOSE");
    assert_true(sandbox_logged(box, "programs=built") || sandbox_logged(box, "programs=cache-hit"));
    box->log[0] = '\0';
    const pentacl_args args = operands(own.memory, 0, own.memory, MATRIX_BYTES);
    expect_ok(pentacl_run(lodger.queue, lodger.plan, &args));
    assert_true(sandbox_logged(box, pentacl_plan_variant(lodger.plan)));
    assert_true(sandbox_logged(box, "input=f32:4x4"));
    assert_string_equal(strchr(box->log, '\n'), "\n");
    expect_triangle_at(&own, 0, MATRIX_BYTES);
    close_guest_in_order(&lodger, "pqr");
    close_host(&own);
}

/* The first `size` bytes of a struct, followed by bytes that no release would accept. */
static void *shortened(void *object, size_t whole_size, size_t size) {
    memset((char *)object + size, 0xA5, whole_size - size);
    *(uint32_t *)object = (uint32_t)size;
    return object;
}

#define OLDER(type, object, first_missing)                                                         \
    shortened(&(object), sizeof(type), offsetof(type, first_missing))

static void structs_of_an_older_release_work(void **state) {
    sandbox *box = *state;
    const host own = open_host();
    guest lodger = open_guest(&own, 0, OLDER(pentacl_runtime_options, box->library_options, log));

    pentacl_runtime_info info;
    expect_ok(pentacl_runtime_get_info(lodger.runtime, OLDER(pentacl_runtime_info, info, profile)));
    assert_string_equal(info.device_name, info_of(lodger.runtime).device_name);
    assert_int_equal(info.memory_bytes, UINT64_C(0xA5A5A5A5A5A5A5A5));

    const pentacl_tensor_desc desc = matrix();
    pentacl_tril_params params = PENTACL_TRIL_DEFAULTS;
    pentacl_plan_options options = PENTACL_PLAN_OPTIONS_DEFAULTS;
    pentacl_plan_destroy(lodger.plan);
    expect_ok(pentacl_plan_tril(lodger.runtime, &desc, NULL,
                                OLDER(pentacl_tril_params, params, diagonal),
                                OLDER(pentacl_plan_options, options, variant), &lodger.plan));
    pentacl_args args = operands(own.memory, 0, own.memory, MATRIX_BYTES);
    expect_ok(pentacl_run(lodger.queue, lodger.plan, OLDER(pentacl_args, args, weight)));
    expect_triangle_at(&own, 0, MATRIX_BYTES);
    close_guest_in_order(&lodger, "pqr");
    close_host(&own);
}

int main(void) {
    setenv("POCL_DEVICES", "pthread pthread", 0);
    const struct CMUnitTest tests[] = {
        sandbox_test(objects_go_in_any_order_with_work_in_flight),
        sandbox_test(the_engine_may_let_go_first),
        sandbox_test(sub_buffers_are_seen_through),
        sandbox_test(two_devices_share_a_context_and_a_cache),
        sandbox_test(handles_of_another_context_are_refused),
        sandbox_test(memory_stays_flat),
        sandbox_test(verbose_mode_logs_each_call),
        sandbox_test(structs_of_an_older_release_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
