/* OpenCL's error codes, string queries and lists, in the library's idiom. */
#ifndef PCL_RUNTIME_DRIVER_H
#define PCL_RUNTIME_DRIVER_H

#include "core/status.h"

#include <CL/cl.h>

/* "CL_INVALID_VALUE", or "an unknown error". */
const char *pcl_cl_error_name(cl_int error);

/* Sets the message for a call that failed. */
void pcl_cl_set_error(const char *call, cl_int error);

static inline pentacl_status pcl_cl_status(const char *call, cl_int error) {
    if (error == CL_SUCCESS) {
        return PENTACL_OK;
    }
    pcl_cl_set_error(call, error);
    return error == CL_OUT_OF_HOST_MEMORY || error == CL_MEM_OBJECT_ALLOCATION_FAILURE
               ? PENTACL_ERROR_OUT_OF_MEMORY
               : PENTACL_ERROR_DEVICE;
}

/* Calls an OpenCL function that returns an error code, and gives a status. */
#define PCL_CL(function, ...) pcl_cl_status(#function, function(__VA_ARGS__))

/* Free each result with pcl_free. No driver, or a platform without devices, gives a count of 0. */
pentacl_status pcl_list_platforms(cl_platform_id **platforms, cl_uint *count);
pentacl_status pcl_list_devices(cl_platform_id platform, cl_device_id **devices, cl_uint *count);
pentacl_status pcl_platform_text(cl_platform_id platform, cl_platform_info name, char **text);
pentacl_status pcl_device_text(cl_device_id device, cl_device_info name, char **text);

#endif
