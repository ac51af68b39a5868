/* What the shim's wrappers share. */
#ifndef TESTS_SHIM_FORWARD_H
#define TESTS_SHIM_FORWARD_H

#include "shim/shim.h"

/* The loader's own function. */
void *shim_lookup(const char *name);
#define REAL(function) ((__typeof__(&(function)))shim_lookup(#function))

/* Counts a call, and returns the error that it is to fail with, or CL_SUCCESS. */
cl_int shim_enter(const char *name);

/* The first line of a wrapper that returns an error code. */
#define ENTER()                                                                                    \
    if (shim_enter(__func__) != CL_SUCCESS)                                                        \
    return shim.failure

/* For wrappers that return a handle. The first sets the error and returns NULL. */
void *shim_refuse(cl_int error, cl_int *result);
void *shim_made(void *handle);

/* Each counts a change of references if the call succeeded, and returns its error code. */
cl_int shim_count(cl_int error, long references);
cl_int shim_enqueued(cl_int error, const cl_event *event);

/* Where a query's answer goes. */
typedef struct shim_reply {
    size_t capacity;
    void *value;
    size_t *size;
} shim_reply;

cl_int shim_answer(shim_reply reply, const void *value, size_t size);

#endif
