/* Transfers and synchronisation. */
#include "shim/forward.h"

cl_int clFlush(cl_command_queue queue) {
    ENTER();
    tally(&shim_seen.waits, 1);
    return REAL(clFlush)(queue);
}

cl_int clFinish(cl_command_queue queue) {
    ENTER();
    tally(&shim_seen.waits, 1);
    return REAL(clFinish)(queue);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
    ENTER();
    tally(&shim_seen.waits, 1);
    return REAL(clWaitForEvents)(count, events);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *waits,
                                   cl_event *event) {
    ENTER();
    return shim_enqueued(REAL(clEnqueueMarkerWithWaitList)(queue, count, waits, event), event);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *waits,
                                    cl_event *event) {
    ENTER();
    return shim_enqueued(REAL(clEnqueueBarrierWithWaitList)(queue, count, waits, event), event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *data, cl_uint count, const cl_event *waits,
                           cl_event *event) {
    ENTER();
    tally(&shim_seen.waits, blocking);
    return shim_enqueued(
        REAL(clEnqueueReadBuffer)(queue, buffer, blocking, offset, size, data, count, waits, event),
        event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *data, cl_uint count, const cl_event *waits,
                            cl_event *event) {
    ENTER();
    tally(&shim_seen.waits, blocking);
    return shim_enqueued(REAL(clEnqueueWriteBuffer)(queue, buffer, blocking, offset, size, data,
                                                    count, waits, event),
                         event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target,
                           size_t source_offset, size_t target_offset, size_t size, cl_uint count,
                           const cl_event *waits, cl_event *event) {
    ENTER();
    return shim_enqueued(REAL(clEnqueueCopyBuffer)(queue, source, target, source_offset,
                                                   target_offset, size, count, waits, event),
                         event);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint count,
                         const cl_event *waits, cl_event *event, cl_int *error) {
    if (shim_enter(__func__) != CL_SUCCESS) {
        return shim_refuse(shim.failure, error);
    }
    tally(&shim_seen.waits, blocking);
    void *data = REAL(clEnqueueMapBuffer)(queue, buffer, blocking, flags, offset, size, count,
                                          waits, event, error);
    (void)shim_enqueued(data != NULL ? CL_SUCCESS : CL_MAP_FAILURE, event);
    return data;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void *data, cl_uint count,
                               const cl_event *waits, cl_event *event) {
    ENTER();
    return shim_enqueued(REAL(clEnqueueUnmapMemObject)(queue, buffer, data, count, waits, event),
                         event);
}
