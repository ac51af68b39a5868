#include "shim/forward.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

shim_settings shim;
shim_counters shim_seen;
static void *loader;

void shim_reset(void) {
    const char *device = getenv("PENTACL_SHIM_DEVICE");
    shim = (shim_settings){.device = device != NULL ? shim_find_device(device) : NULL};
}

__attribute__((constructor)) static void start(void) {
    loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
    shim_reset();
}

void *shim_lookup(const char *name) {
    void *function = loader != NULL ? dlsym(loader, name) : NULL;
    if (function == NULL) {
        (void)fprintf(stderr, "shim: no OpenCL loader has %s\n", name);
        abort();
    }
    return function;
}

cl_int shim_enter(const char *name) {
    if (tally(&shim_seen.calls, 1) != shim.failing_call) {
        return CL_SUCCESS;
    }
    shim_seen.failed_call = name;
    return shim.failure;
}

void *shim_refuse(cl_int error, cl_int *result) {
    if (result != NULL) {
        *result = error;
    }
    return NULL;
}

void *shim_made(void *handle) {
    tally(&shim_seen.references, handle != NULL);
    return handle;
}

cl_int shim_count(cl_int error, long references) {
    tally(&shim_seen.references, error == CL_SUCCESS ? references : 0);
    return error;
}

cl_int shim_enqueued(cl_int error, const cl_event *event) {
    tally(&shim_seen.events_made, error == CL_SUCCESS && event != NULL);
    return shim_count(error, event != NULL);
}

cl_int shim_answer(shim_reply reply, const void *value, size_t size) {
    if (reply.value != NULL && reply.capacity < size) {
        return CL_INVALID_VALUE;
    }
    if (reply.value != NULL) {
        memcpy(reply.value, value, size);
    }
    if (reply.size != NULL) {
        *reply.size = size;
    }
    return CL_SUCCESS;
}
