/* Making, retaining and releasing objects, and the queries that only pass through. */
#include "shim/forward.h"

#define REFERENCE_COUNTED(kind, type)                                                              \
    cl_int clRetain##kind(type object) {                                                           \
        ENTER();                                                                                   \
        return shim_count(REAL(clRetain##kind)(object), 1);                                        \
    }                                                                                              \
    cl_int clRelease##kind(type object) { return shim_count(REAL(clRelease##kind)(object), -1); }

REFERENCE_COUNTED(Device, cl_device_id)
REFERENCE_COUNTED(Context, cl_context)
REFERENCE_COUNTED(CommandQueue, cl_command_queue)
REFERENCE_COUNTED(MemObject, cl_mem)
REFERENCE_COUNTED(Program, cl_program)
REFERENCE_COUNTED(Kernel, cl_kernel)
REFERENCE_COUNTED(Event, cl_event)

#define QUERY(function, type)                                                                      \
    cl_int function(type object, cl_uint name, size_t capacity, void *value, size_t *size) {       \
        ENTER();                                                                                   \
        return REAL(function)(object, name, capacity, value, size);                                \
    }

QUERY(clGetContextInfo, cl_context)
QUERY(clGetCommandQueueInfo, cl_command_queue)
QUERY(clGetMemObjectInfo, cl_mem)
QUERY(clGetProgramInfo, cl_program)
QUERY(clGetKernelInfo, cl_kernel)
QUERY(clGetEventInfo, cl_event)
QUERY(clGetEventProfilingInfo, cl_event)

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
                           void *user, cl_int *error) {
    if (shim_enter(__func__) != CL_SUCCESS) {
        return shim_refuse(shim.failure, error);
    }
    return shim_made(REAL(clCreateContext)(properties, count, devices, notify, user, error));
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *error) {
    if (shim_enter(__func__) != CL_SUCCESS) {
        return shim_refuse(shim.failure, error);
    }
    if (shim.device != NULL && shim.device->in_order_only &&
        (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
        return shim_refuse(CL_INVALID_QUEUE_PROPERTIES, error);
    }
    return shim_made(REAL(clCreateCommandQueue)(context, device, properties, error));
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *error) {
    if (shim_enter(__func__) != CL_SUCCESS) {
        return shim_refuse(shim.failure, error);
    }
    if (shim.device != NULL && size > shim.device->max_allocation) {
        return shim_refuse(CL_INVALID_BUFFER_SIZE, error);
    }
    tally(&shim_seen.buffers_made, 1);
    return shim_made(REAL(clCreateBuffer)(context, flags, size, host, error));
}

cl_mem clCreateSubBuffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                         const void *info, cl_int *error) {
    if (shim_enter(__func__) != CL_SUCCESS) {
        return shim_refuse(shim.failure, error);
    }
    const cl_buffer_region *region = info;
    if (shim.device != NULL && region->origin % shim.device->base_alignment != 0) {
        return shim_refuse(CL_MISALIGNED_SUB_BUFFER_OFFSET, error);
    }
    return shim_made(REAL(clCreateSubBuffer)(parent, flags, type, info, error));
}

cl_event clCreateUserEvent(cl_context context, cl_int *error) {
    return shim_made(REAL(clCreateUserEvent)(context, error));
}
