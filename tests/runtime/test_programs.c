#include "runtime/support/sandbox.h"
#include "shim/shim.h"

static pentacl_status get(pentacl_runtime *runtime, pcl_program_spec spec, const char *name,
                          bool may_compile, pcl_program_origin *origin) {
    pcl_kernel *kernel = NULL;
    const pentacl_status status =
        pcl_kernel_get(runtime, &spec, name, may_compile, &kernel, origin);
    assert_int_equal(kernel != NULL, status == PENTACL_OK);
    return status;
}

static void a_program_is_built_once_for_its_constants(void **state) {
    const sandbox *box = *state;
    pentacl_runtime *runtime = open_runtime(&box->options);
    pcl_program_origin origin;
    expect_error(get(runtime, adder_spec(1), "add", false, &origin), PENTACL_ERROR_WOULD_COMPILE,
                 "add.cl");
    expect_ok(get(runtime, adder_spec(1), "add", true, &origin));
    assert_int_equal(origin, PCL_PROGRAM_BUILT);

    /* Equal literals need not share an address. */
    char source[] = "add.cl";
    char define[] = "ADDEND";
    const long calls = shim_seen.calls;
    expect_ok(get(runtime, (pcl_program_spec){source, {{define, 1}}}, "add", false, &origin));
    assert_int_equal(origin, PCL_PROGRAM_IN_MEMORY);
    assert_int_equal(shim_seen.calls, calls);

    expect_error(get(runtime, (pcl_program_spec){source, {{"OTHER", 1}}}, "add", false, &origin),
                 PENTACL_ERROR_WOULD_COMPILE, "");
    expect_error(get(runtime, adder_spec(1), "absent", true, &origin), PENTACL_ERROR_BUILD,
                 "no kernel named absent");
    expect_adder_works(runtime, 1);
    expect_adder_works(runtime, 2);
    assert_int_equal(info_of(runtime).programs_built, 2);
    pentacl_runtime_destroy(runtime);
}

static void a_failed_build_names_its_line_and_is_remembered(void **state) {
    const sandbox *box = *state;
    sandbox_write_source(box, "empty.h", "\n\n\n\n\n");
    sandbox_write_source(box, "bad.h", "#if 0\n#include \"empty.h\"\n#endif\nnonsense here;\n");
    sandbox_write_source(box, "bad.cl", "#include \"bad.h\"\n");
    pentacl_runtime *runtime = open_runtime(&box->options);
    const long builds = shim_seen.builds;
    pcl_program_origin origin;
    for (int attempt = 0; attempt < 2; attempt++) {
        expect_error(get(runtime, (pcl_program_spec){.source = "bad.cl"}, "any", true, &origin),
                     PENTACL_ERROR_BUILD, is_pocl(runtime) ? "bad.h:4" : "nonsense");
    }
    assert_int_equal(shim_seen.builds, builds + 1);
    expect_error(get(runtime, (pcl_program_spec){.source = "absent.cl"}, "any", true, &origin),
                 PENTACL_ERROR_BUILD, "absent.cl is not in");
    pentacl_runtime_destroy(runtime);
}

static void expect_rebuilt(const sandbox *box, bool user, bool bystander) {
    pentacl_runtime *runtime = open_runtime(&box->options);
    pcl_program_origin origin;
    expect_ok(get(runtime, (pcl_program_spec){.source = "user.cl"}, "add", true, &origin));
    assert_int_equal(origin, user ? PCL_PROGRAM_BUILT : PCL_PROGRAM_FROM_CACHE);
    expect_ok(get(runtime, adder_spec(1), "add", true, &origin));
    assert_int_equal(origin, bystander ? PCL_PROGRAM_BUILT : PCL_PROGRAM_FROM_CACHE);
    pentacl_runtime_destroy(runtime);
}

static void an_edit_rebuilds_only_the_programs_that_use_it(void **state) {
    const sandbox *box = *state;
    sandbox_write_source(box, "inner.h", "#define ADDEND 1\n");
    sandbox_write_source(box, "outer.h", "#include \"inner.h\"\n");
    sandbox_write_source(box, "user.cl", "#include \"outer.h\"\n#include \"add.cl\"\n");
    expect_rebuilt(box, true, true);
    sandbox_write_source(box, "unused.h", "int unused;\n");
    expect_rebuilt(box, false, false);
    sandbox_write_source(box, "inner.h", "#define ADDEND 2\n");
    expect_rebuilt(box, true, false);
    sandbox_write_source(box, "user.cl", "#include \"inner.h\"\n#include \"add.cl\"\n");
    expect_rebuilt(box, true, false);
}

static const char greedy_source[] = "__kernel void greedy(__global int *data) {\n"
                                    "    __local int tile[14 * 1024];\n"
                                    "    tile[data[0]] = 1;\n"
                                    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                                    "    data[1] = tile[data[2]];\n"
                                    "}\n";

/* For a kernel with 56 KiB of local memory. */
static pentacl_status try_greedy(sandbox *box, const char *device, int64_t group_items) {
    shim.device = shim_find_device(device);
    pentacl_runtime *runtime = open_runtime(&box->options);
    pcl_kernel *kernel = NULL;
    pcl_program_origin origin;
    pentacl_status status = pcl_kernel_get(runtime, &(pcl_program_spec){.source = "greedy.cl"},
                                           "greedy", true, &kernel, &origin);
    if (status == PENTACL_OK) {
        status = pcl_kernel_check_limits(kernel, group_items);
    }
    pentacl_runtime_destroy(runtime);
    return status;
}

static void kernels_are_held_to_the_device(void **state) {
    sandbox *box = *state;
    require_pocl(box); /* other drivers add local memory of their own */
    sandbox_write_source(box, "greedy.cl", greedy_source);
    expect_ok(try_greedy(box, "nvidia", 1024));
    expect_error(try_greedy(box, "nvidia", 2048), PENTACL_ERROR_UNSUPPORTED, "at most 1024");
    expect_error(try_greedy(box, "nvidia-turing", 256), PENTACL_ERROR_BUILD, "greedy.cl");
    expect_error(try_greedy(box, "minimal", 256), PENTACL_ERROR_UNSUPPORTED,
                 "57344 bytes of local memory, but the device has 32768");
    expect_ok(try_greedy(box, "intel-arc", 512));
    expect_error(try_greedy(box, "intel-arc", 1024), PENTACL_ERROR_UNSUPPORTED, "at most 512");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        sandbox_test(a_program_is_built_once_for_its_constants),
        sandbox_test(a_failed_build_names_its_line_and_is_remembered),
        sandbox_test(an_edit_rebuilds_only_the_programs_that_use_it),
        sandbox_test(kernels_are_held_to_the_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
