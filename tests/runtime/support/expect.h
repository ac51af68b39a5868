/* cmocka, and assertions that show the library's message. */
#ifndef TESTS_RUNTIME_SUPPORT_EXPECT_H
#define TESTS_RUNTIME_SUPPORT_EXPECT_H

#include <pentacl/opencl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#include <cmocka.h>

static inline void expect_status_at(pentacl_status status, pentacl_status expected,
                                    const char *words, const char *file, int line) {
    if (status != expected || strstr(pentacl_last_error(), words) == NULL) {
        print_error("expected %s \"%s\", but got %s: %s\n", pentacl_status_name(expected), words,
                    pentacl_status_name(status), pentacl_last_error());
        _fail(file, line);
    }
}

/* The call fails with this status, and its message holds these words. */
#define expect_error(call, status, words) expect_status_at(call, status, words, __FILE__, __LINE__)
#define expect_invalid(call, words) expect_error(call, PENTACL_ERROR_INVALID, words)
#define expect_ok(call) expect_error(call, PENTACL_OK, "")
#define expect_cl(call) assert_int_equal(call, CL_SUCCESS)

#endif
