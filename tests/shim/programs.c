/* Building and launching, within the simulated device's limits. */
#include "shim/forward.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_KERNELS 64
#define MAX_NAME 96
#define REAL_UNIT "-DMATRIX_EMULATED=0"
/* The least that OpenCL 1.2 promises, and the most groups that NVIDIA takes on later axes. */
#define MAX_PARAMETER_BYTES 1024
#define MAX_OUTER_GROUPS 65535

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *error) {
    if (shim_enter(__func__) != CL_SUCCESS) {
        return shim_refuse(shim.failure, error);
    }
    if (shim.binaries == SHIM_REFUSES_AT_LOAD) {
        return shim_refuse(CL_INVALID_BINARY, error);
    }
    return shim_made(
        REAL(clCreateProgramWithBinary)(context, count, devices, sizes, binaries, statuses, error));
}

static bool is_refused_binary(cl_program program, shim_refusal stage) {
    size_t source_size = 0;
    return shim.binaries == stage &&
           REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, 0, NULL, &source_size) ==
               CL_SUCCESS &&
           source_size <= 1;
}

/* The emulator takes local memory that a real unit does not, so it gets what it needs.
 * tests/stacks/units.py holds the real kernels to the limit. */
static cl_ulong local_bytes_of(cl_kernel kernel) {
    cl_ulong bytes = 0;
    char name[MAX_NAME] = "";
    (void)REAL(clGetKernelWorkGroupInfo)(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes,
                                         &bytes, NULL);
    (void)REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    const bool is_emulated =
        shim.device->matrix_unit != NULL && strcmp(name, "conv_mma_prefetch") == 0;
    return is_emulated && bytes > shim.device->local_bytes ? shim.device->local_bytes : bytes;
}

static bool local_memory_fits(cl_kernel kernel) {
    const shim_device *as = shim.device;
    return local_bytes_of(kernel) <=
           (as->static_local_bytes != 0 ? as->static_local_bytes : as->local_bytes);
}

/* NVIDIA's assembler refuses what other drivers only refuse to launch. */
static cl_int assemble(cl_program program) {
    cl_kernel kernels[MAX_KERNELS];
    cl_uint count = 0;
    cl_int error = REAL(clCreateKernelsInProgram)(program, MAX_KERNELS, kernels, &count);
    for (cl_uint i = 0; i < count; i++) {
        error = local_memory_fits(kernels[i]) ? error : CL_BUILD_PROGRAM_FAILURE;
        (void)REAL(clReleaseKernel)(kernels[i]);
    }
    return error;
}

/* Turns a simulated device's options into the real one's. False if it would refuse them. */
static bool translate_option(const char *option, bool *has_needed, FILE *real) {
    const char *needed = shim.device->needed_option;
    if (needed != NULL && strcmp(option, needed) == 0) {
        *has_needed = true;
        return true;
    }
    if (shim.device->has_dpas && strcmp(option, "-cl-intel-256-GRF-per-thread") == 0) {
        return true;
    }
    if (shim.device->compute_capability != 0 &&
        strncmp(option, "-cl-nv-maxrregcount=", strlen("-cl-nv-maxrregcount=")) == 0) {
        return true;
    }
    if (shim.device->matrix_unit != NULL && strcmp(option, REAL_UNIT) == 0) {
        return fputs("-DMATRIX_EMULATED=1 ", real) >= 0;
    }
    /* No PTX runs here. Make it a syntax error, since the CPU's compiler may abort on its operands.
     */
    const bool ptx = strncmp(option, "-DDEVICE_PTX_LEVEL=", strlen("-DDEVICE_PTX_LEVEL=")) == 0;
    if (ptx && strcmp(option, "-DDEVICE_PTX_LEVEL=0") != 0 &&
        shim.device->compute_capability == 0) {
        return false;
    }
    (void)fprintf(real, "%s ", ptx ? "-DDEVICE_PTX_LEVEL=0 -D__asm__=else" : option);
    return option[1] == 'D' || strcmp(option, "-w") == 0 ||
           strncmp(option, "-cl-std=CL1.", 12) == 0;
}

static cl_int build_as_device(cl_program program, cl_uint count, const cl_device_id *devices,
                              const char *options) {
    char *given = strdup(options != NULL ? options : "");
    char *translated = NULL;
    size_t size = 0;
    FILE *real = open_memstream(&translated, &size);
    /* CLBlast's programs need not have it. */
    const bool is_ours = strstr(given, "-DDEVICE_IS_CPU=") != NULL;
    bool has_needed = shim.device->needed_option == NULL || !is_ours;
    const char *unit = shim.device->matrix_unit;
    bool accepted = unit == NULL || strstr(given, REAL_UNIT) == NULL || strstr(given, unit) != NULL;
    char *rest = NULL;
    for (char *option = strtok_r(given, " ", &rest); option; option = strtok_r(NULL, " ", &rest)) {
        accepted &= translate_option(option, &has_needed, real);
    }
    (void)fclose(real);
    cl_int error = accepted && has_needed
                       ? REAL(clBuildProgram)(program, count, devices, translated, NULL, NULL)
                       : CL_INVALID_BUILD_OPTIONS;
    if (error == CL_SUCCESS && shim.device->compute_capability != 0) {
        error = assemble(program);
    }
    free(translated);
    free(given);
    return error;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *user) {
    ENTER();
    tally(&shim_seen.builds, 1);
    if (shim.before_build != NULL) {
        shim.before_build();
    }
    if (is_refused_binary(program, SHIM_REFUSES_AT_BUILD)) {
        return CL_BUILD_PROGRAM_FAILURE;
    }
    return shim.device != NULL
               ? build_as_device(program, count, devices, options)
               : REAL(clBuildProgram)(program, count, devices, options, notify, user);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel *kernels,
                                cl_uint *count) {
    ENTER();
    if (is_refused_binary(program, SHIM_REFUSES_AT_KERNEL_LOOKUP)) {
        return CL_INVALID_PROGRAM_EXECUTABLE;
    }
    return shim_count(REAL(clCreateKernelsInProgram)(program, capacity, kernels, count), capacity);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error) {
    return shim_enter(__func__) != CL_SUCCESS
               ? shim_refuse(shim.failure, error)
               : shim_made(REAL(clCreateKernel)(program, name, error));
}

static size_t kernel_group_items(void) {
    const shim_device *as = shim.device;
    return as->kernel_group_items != 0 ? as->kernel_group_items : as->group_items;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t capacity, void *value,
                                size_t *size) {
    ENTER();
    if (shim.device != NULL && name == CL_KERNEL_WORK_GROUP_SIZE) {
        const size_t items = kernel_group_items();
        return shim_answer((shim_reply){capacity, value, size}, &items, sizeof items);
    }
    if (shim.device != NULL && name == CL_KERNEL_LOCAL_MEM_SIZE) {
        const cl_ulong bytes = local_bytes_of(kernel);
        return shim_answer((shim_reply){capacity, value, size}, &bytes, sizeof bytes);
    }
    return REAL(clGetKernelWorkGroupInfo)(kernel, device, name, capacity, value, size);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    ENTER();
    if (shim.device != NULL && value != NULL && size > MAX_PARAMETER_BYTES) {
        return CL_INVALID_ARG_SIZE;
    }
    return REAL(clSetKernelArg)(kernel, index, size, value);
}

static cl_int check_launch(cl_kernel kernel, cl_uint rank, const size_t *global,
                           const size_t *local) {
    for (cl_uint axis = 0; shim.device->has_32_bit_grid && axis < rank; axis++) {
        if (global[axis] > UINT32_MAX) {
            return CL_INVALID_GLOBAL_WORK_SIZE;
        }
    }
    size_t items = 1;
    for (cl_uint axis = 0; local != NULL && axis < rank; axis++) {
        items *= local[axis];
        if (global[axis] == 0 || (axis > 0 && global[axis] / local[axis] > MAX_OUTER_GROUPS)) {
            return CL_INVALID_GLOBAL_WORK_SIZE;
        }
        if (global[axis] % local[axis] != 0) {
            return CL_INVALID_WORK_GROUP_SIZE;
        }
    }
    const shim_device *as = shim.device;
    if (items > (as->exceeds_kernel_limit ? as->group_items : kernel_group_items())) {
        return CL_INVALID_WORK_GROUP_SIZE;
    }
    return local_memory_fits(kernel) ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t *offset, const size_t *global, const size_t *local,
                              cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    ENTER();
    const cl_int error = shim.device != NULL ? check_launch(kernel, rank, global, local) : 0;
    if (error != CL_SUCCESS) {
        return error;
    }
    return shim_enqueued(REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global, local,
                                                      wait_count, wait_list, event),
                         event);
}
