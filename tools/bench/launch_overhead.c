/* The host time that pentacl_run adds to a launch. Usage: launch_overhead [DEVICE]
 *
 * The linker sends the library's clSetKernelArg and clEnqueueNDRangeKernel through this file. It
 * records the calls of one run, and times three things: pentacl_run, the same calls made directly,
 * and pentacl_run with those calls skipped. The last is free of the driver's noise. */
#include "cli/cases/list.h"
#include "cli/measure/timing.h"

#include <pentacl/opencl.h>
#include <stdio.h>
#include <string.h>

enum { MAX_CALLS = 128, MAX_ARGUMENT_BYTES = 1024, BATCHES = 101, BATCH_RUNS = 100 };

static const char cases[] = "id,op,dtype,layout,shape,params\n"
                            "scan,cross_scan,f32,nchw,1x4x8x8,\n"
                            "upsample,upsample_nearest2d,f32,nchw,1x4x8x8,out=16x16\n"
                            "group_norm,group_norm,f32,nchw,1x4x8x8,groups=2\n"
                            "tril,tril,f32,nchw,16x16,\n"
                            "conv,conv_instance_norm_relu,f32,nchw,1x4x4x4,cout=4;k=1\n";

/* A launch if it has a queue, else the setting of an argument. */
typedef struct driver_call {
    cl_kernel kernel;
    cl_command_queue queue;
    cl_uint index; /* of the argument; a launch's dimensions */
    size_t size;
    bool has_value; /* a launch: has a local size */
    size_t global[3];
    size_t local[3];
    unsigned char value[MAX_ARGUMENT_BYTES];
} driver_call;

static enum { PASS, RECORD, SKIP } mode;
static driver_call recording[MAX_CALLS];
static size_t recorded;

__typeof__(clSetKernelArg) __real_clSetKernelArg, __wrap_clSetKernelArg;
__typeof__(clEnqueueNDRangeKernel) __real_clEnqueueNDRangeKernel, __wrap_clEnqueueNDRangeKernel;

cl_int __wrap_clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    if (mode == RECORD) {
        if (recorded == MAX_CALLS || size > MAX_ARGUMENT_BYTES) {
            return CL_OUT_OF_HOST_MEMORY;
        }
        driver_call *call = &recording[recorded++];
        *call = (driver_call){kernel, .index = index, .size = size, .has_value = value != NULL};
        if (value != NULL) {
            memcpy(call->value, value, size);
        }
    }
    return mode == SKIP ? CL_SUCCESS : __real_clSetKernelArg(kernel, index, size, value);
}

cl_int __wrap_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                     const size_t *offset, const size_t *global,
                                     const size_t *local, cl_uint wait_count,
                                     const cl_event *wait_list, cl_event *event) {
    if (mode == RECORD) {
        if (recorded == MAX_CALLS) {
            return CL_OUT_OF_HOST_MEMORY;
        }
        driver_call *call = &recording[recorded++];
        *call = (driver_call){kernel, queue, .index = dimensions, .has_value = local != NULL};
        memcpy(call->global, global, dimensions * sizeof *global);
        if (local != NULL) {
            memcpy(call->local, local, dimensions * sizeof *local);
        }
    }
    return mode == SKIP ? CL_SUCCESS
                        : __real_clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global,
                                                        local, wait_count, wait_list, event);
}

static cli_status run_directly(const ref_instance *instance) {
    (void)instance;
    for (const driver_call *call = recording; call < recording + recorded; call++) {
        const cl_int error = call->queue != NULL
                                 ? __real_clEnqueueNDRangeKernel(
                                       call->queue, call->kernel, call->index, NULL, call->global,
                                       call->has_value ? call->local : NULL, 0, NULL, NULL)
                                 : __real_clSetKernelArg(call->kernel, call->index, call->size,
                                                         call->has_value ? call->value : NULL);
        if (error != CL_SUCCESS) {
            return CLI_FAIL("a direct call failed with error %d", error);
        }
    }
    return CLI_OK;
}

static cli_status run_through_library(const ref_instance *instance) {
    return cli_library(pentacl_run(instance->queue, instance->plan, &instance->args));
}

/* The wait for the device is not counted. */
static cli_status time_batch(cli_status (*run)(const ref_instance *), const ref_instance *instance,
                             double *run_us) {
    const double start = cli_now_us();
    for (int i = 0; i < BATCH_RUNS; i++) {
        CLI_TRY(run(instance));
    }
    *run_us = (cli_now_us() - start) / BATCH_RUNS;
    return cli_library(pentacl_queue_finish(instance->queue));
}

static cli_status measure(const char *id, const ref_instance *instance) {
    recorded = 0;
    mode = RECORD;
    CLI_TRY(run_through_library(instance));
    double library[BATCHES];
    double direct[BATCHES];
    double alone[BATCHES];
    for (size_t i = 0; i < BATCHES; i++) {
        mode = SKIP;
        CLI_TRY(time_batch(run_through_library, instance, &alone[i]));
        mode = PASS;
        CLI_TRY(time_batch(run_through_library, instance, &library[i]));
        CLI_TRY(time_batch(run_directly, instance, &direct[i]));
    }
    const double library_us = cli_median(library, BATCHES);
    const double direct_us = cli_median(direct, BATCHES);
    printf("%-12s %8u %10.3f %10.3f %10.3f %10.3f\n", id, pentacl_plan_launch_count(instance->plan),
           library_us, direct_us, library_us - direct_us, cli_median(alone, BATCHES));
    return CLI_OK;
}

static cli_status measure_case(const cli_device *device, const cli_case *item) {
    ref_inputs inputs;
    CLI_TRY(cli_reference(ref_inputs_create_seeded(&item->call, 1, &inputs)));
    ref_instance instance;
    cli_status status = cli_reference(
        ref_instance_create(device->runtime, device->queue, &item->call, &inputs, &instance));
    if (status == CLI_OK) {
        status = measure(item->id, &instance);
    }
    ref_instance_destroy(&instance);
    ref_inputs_destroy(&inputs);
    return status;
}

static cli_status measure_cases(const cli_device *device) {
    cli_case_list list;
    CLI_TRY(cli_case_list_parse((const unsigned char *)cases, strlen(cases), &list));
    printf("%s; host microseconds per run\n%-12s %8s %10s %10s %10s %10s\n",
           device->info.device_name, "id", "launches", "pentacl", "direct", "added", "no_driver");
    cli_status status = CLI_OK;
    for (size_t i = 0; i < list.count && status == CLI_OK; i++) {
        status = measure_case(device, &list.cases[i]);
    }
    cli_case_list_destroy(&list);
    return status;
}

int main(int argc, char **argv) {
    cli_device device;
    cli_status status = cli_device_open(argc > 1 ? argv[1] : NULL, &device);
    if (status == CLI_OK) {
        status = measure_cases(&device);
    }
    cli_device_close(&device);
    return cli_finish(status);
}
