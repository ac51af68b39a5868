#include "core/status.h"
#include "core/arith.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Room for the first errors of a build log. */
#define MESSAGE_SIZE 4096
/* A larger struct_size is taken for memory that was never set. */
#define MAX_STRUCT_SIZE 4096

#define QUOTE(value) #value
#define VERSION_TEXT(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

static _Thread_local char last_error[MESSAGE_SIZE];

const char *pentacl_version(void) {
    return VERSION_TEXT(PENTACL_VERSION_MAJOR, PENTACL_VERSION_MINOR, PENTACL_VERSION_PATCH);
}

const char *pentacl_status_name(pentacl_status status) {
    static const char *const names[] = {
        [PENTACL_OK] = "ok",
        [PENTACL_ERROR_INVALID] = "invalid argument",
        [PENTACL_ERROR_UNSUPPORTED] = "unsupported",
        [PENTACL_ERROR_OUT_OF_MEMORY] = "out of memory",
        [PENTACL_ERROR_BUILD] = "build failure",
        [PENTACL_ERROR_DEVICE] = "device failure",
        [PENTACL_ERROR_NO_DEVICE] = "no device",
        [PENTACL_ERROR_WOULD_COMPILE] = "would compile",
        [PENTACL_ERROR_FILE] = "file error",
        [PENTACL_ERROR_CANCELLED] = "cancelled",
    };
    return (size_t)status < PCL_COUNT(names) ? names[status] : "unknown status";
}

const char *pentacl_last_error(void) { return last_error; }

void pcl_set_error(const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

pentacl_status pcl_read_options(const char *name, const void *given, void *defaults, size_t size) {
    if (given == NULL) {
        return PENTACL_OK;
    }
    const unsigned char *bytes = given;
    uint32_t given_size = 0;
    memcpy(&given_size, bytes, sizeof given_size);
    if (given_size == 0 || given_size % sizeof given_size != 0 || given_size > MAX_STRUCT_SIZE) {
        return PCL_INVALID("%s->struct_size is %u, but must be the struct's size (%zu in this "
                           "release): start from its PENTACL_*_DEFAULTS",
                           name, given_size, size);
    }
    for (size_t i = size; i < given_size; i++) {
        if (bytes[i] != 0) {
            return PCL_UNSUPPORTED("%s sets a field at byte %zu, which pentacl %s does not know",
                                   name, i, pentacl_version());
        }
    }
    const size_t known = given_size < size ? given_size : size;
    memcpy((unsigned char *)defaults + sizeof given_size, bytes + sizeof given_size,
           known - sizeof given_size);
    return PENTACL_OK;
}
