#include "reference/error.h"

#include <stdarg.h>
#include <stdio.h>

/* Room for a compiler's log. */
static _Thread_local char message[8192];

const char *ref_last_error(void) { return message; }

pentacl_status ref_fail(pentacl_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    (void)vsnprintf(message, sizeof message, format, values);
    va_end(values);
    return status;
}

pentacl_status ref_forward(pentacl_status status) {
    return status == PENTACL_OK ? status : ref_fail(status, "%s", pentacl_last_error());
}
