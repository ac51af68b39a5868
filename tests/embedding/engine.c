#include "embedding/engine.h"

#define ARENA_BYTES (32 << 20)
#define ALIGNMENT 16

engine engine_open(const pentacl_runtime_options *options) {
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    expect_cl(clGetPlatformIDs(1, &platform, NULL));
    expect_cl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    engine host = {.context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)};
    host.commands =
        clCreateCommandQueue(host.context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    if (host.commands == NULL) {
        host.commands = clCreateCommandQueue(host.context, device, 0, NULL);
    }
    host.arena = clCreateBuffer(host.context, CL_MEM_READ_WRITE, ARENA_BYTES, NULL, NULL);
    expect_ok(pentacl_runtime_adopt(host.context, device, options, &host.runtime));
    expect_ok(pentacl_queue_adopt(host.runtime, host.commands, &host.queue));
    return host;
}

void engine_close(engine *host) {
    pentacl_queue_destroy(host->queue);
    pentacl_runtime_destroy(host->runtime);
    expect_cl(clReleaseEvent(host->last_run));
    expect_cl(clReleaseMemObject(host->arena));
    expect_cl(clReleaseCommandQueue(host->commands));
    expect_cl(clReleaseContext(host->context));
}

static uint64_t bytes_of(const pentacl_tensor_desc *desc) {
    uint64_t bytes = 0;
    expect_ok(pentacl_tensor_desc_span(desc, &bytes));
    return bytes;
}

static pentacl_operand take(engine *host, uint64_t bytes) {
    const pentacl_operand place = {pentacl_buffer_from_cl(host->arena), host->arena_used};
    host->arena_used += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    assert_true(host->arena_used <= ARENA_BYTES);
    return place;
}

tensor engine_input(engine *host, pentacl_dtype dtype, int32_t rank, const int64_t *shape,
                    pentacl_layout layout) {
    tensor made;
    expect_ok(pentacl_tensor_desc_init(&made.desc, dtype, rank, shape, layout));
    made.place = take(host, bytes_of(&made.desc));
    ref_tensor values;
    expect_ok(ref_tensor_create(&made.desc, &values));
    for (int64_t i = 0; i < ref_desc_count(&made.desc); i++) {
        ref_tensor_set(&values, i, 0.5 * ref_random_normal(&host->random));
    }
    expect_cl(clEnqueueWriteBuffer(host->commands, host->arena, CL_TRUE, made.place.offset,
                                   bytes_of(&made.desc), values.data, 0, NULL, NULL));
    expect_cl(clFinish(host->commands));
    ref_tensor_destroy(&values);
    return made;
}

tensor engine_run(engine *host, pentacl_plan *plan, pentacl_args args) {
    const pentacl_tensor_desc *desc = pentacl_plan_output(plan);
    const tensor output = {*desc, take(host, bytes_of(desc))};
    args.output = output.place;
    args.scratch = take(host, pentacl_plan_scratch_bytes(plan));
    cl_event before = host->last_run;
    pentacl_args_set_cl_events(&args, before != NULL, &before, &host->last_run);
    expect_ok(pentacl_run(host->queue, plan, &args));
    pentacl_plan_destroy(plan);
    if (before != NULL) {
        expect_cl(clReleaseEvent(before));
    }
    return output;
}

void engine_expect(const engine *host, ref_call call, const tensor slots[REF_SLOTS]) {
    ref_inputs values = {0};
    for (ref_slot slot = REF_INPUT; slot < REF_SLOTS; slot++) {
        call.tensors[slot] = slots[slot].desc;
        if (ref_call_has(&call, slot)) {
            expect_ok(ref_tensor_create(&slots[slot].desc, &values.tensors[slot]));
            expect_cl(clEnqueueReadBuffer(host->commands, host->arena, CL_TRUE,
                                          slots[slot].place.offset, bytes_of(&slots[slot].desc),
                                          values.tensors[slot].data, 1, &host->last_run, NULL));
        }
    }
    ref_verdict verdict;
    expect_ok(ref_verify_tensor(&call, &values, &values.tensors[REF_OUTPUT], &verdict));
    if (verdict.wrong != 0 || verdict.compared == 0) {
        fail_msg("%s: %s", pentacl_op_name(call.op), verdict.first_wrong);
    }
    ref_inputs_destroy(&values);
}
