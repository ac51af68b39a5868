/* What becomes of a program's source on its way to the real driver. */
#include "shim/forward.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool enables_missing_extension(const char *source) {
    static const char pragma[] = "#pragma OPENCL EXTENSION";
    for (const char *at = strstr(source, pragma); at != NULL; at = strstr(at + 1, pragma)) {
        char extension[64] = "";
        if (sscanf(at + strlen(pragma), " %63[a-z0-9_]", extension) == 1 &&
            strstr(shim.device->extensions, extension) == NULL) {
            return true;
        }
    }
    return false;
}

static bool is_refused(const char *source) {
    return shim.refuses_sources || (shim.device != NULL && enables_missing_extension(source));
}

static bool really_is_cpu(cl_context context) {
    cl_device_id device = NULL;
    cl_device_type type = 0;
    (void)REAL(clGetContextInfo)(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, NULL);
    (void)REAL(clGetDeviceInfo)(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    return type == CL_DEVICE_TYPE_CPU;
}

/* The convolution's loops, which a CPU compiles three times faster rolled, as its own profile has
 * them. Other kernels stay as they are: PoCL miscompiles channels-last group norm when rolled. */
static char *with_loops_rolled(const char *source) {
    static const char pragma[] = "#define UNROLL _Pragma(\"unroll\")";
    char *rolled = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&rolled, &size);
    for (const char *at; (at = strstr(source, pragma)) != NULL; source = at + strlen(pragma)) {
        (void)fprintf(text, "%.*s#define UNROLL _Pragma(\"unroll 1\")", (int)(at - source), source);
    }
    (void)fputs(source, text);
    (void)fclose(text);
    return rolled;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *error) {
    if (shim_enter(__func__) != CL_SUCCESS) {
        return shim_refuse(shim.failure, error);
    }
    /* CLBlast gives lengths, and pentacl does not. */
    const bool is_ours = count == 1 && lengths == NULL;
    char *changed = NULL;
    if (is_ours && is_refused(strings[0])) {
        changed = strdup("#error refused by the shim\n");
    } else if (is_ours && shim.device != NULL && really_is_cpu(context)) {
        changed = with_loops_rolled(strings[0]);
    }
    cl_program program = REAL(clCreateProgramWithSource)(
        context, count, changed != NULL ? (const char *[]){changed} : strings, lengths, error);
    free(changed);
    return shim_made(program);
}
