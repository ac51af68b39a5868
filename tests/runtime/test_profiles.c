#include "runtime/runtime.h"
#include "runtime/support/sandbox.h"
#include "shim/shim.h"

#include <stdio.h>
#include <stdlib.h>

static pentacl_runtime *open_as(sandbox *box, const char *device, const char *profile) {
    shim.device = shim_find_device(device);
    box->options.profile = profile;
    return open_runtime(&box->options);
}

static pcl_capabilities capabilities_as(sandbox *box, const char *device, const char *profile) {
    pentacl_runtime *runtime = open_as(box, device, profile);
    assert_string_equal(info_of(runtime).profile, profile);
    const pcl_capabilities can = *pcl_runtime_capabilities(runtime);
    pentacl_runtime_destroy(runtime);
    return can;
}

static void only_hopper_under_its_own_profile_has_wgmma(void **state) {
    const pcl_capabilities own = capabilities_as(*state, "nvidia", "nvidia");
    const pcl_capabilities mma = capabilities_as(*state, "nvidia", "nvidia-mma");
    assert_true(own.has_wgmma);
    assert_false(mma.has_wgmma);
    assert_int_equal(mma.matrix_unit, PCL_MATRIX_PTX_MMA);
    assert_int_equal(own.ptx_level, 90);
    assert_int_equal(mma.ptx_level, 89);
    assert_int_equal(mma.local_bytes, own.local_bytes);
    assert_false(capabilities_as(*state, "nvidia-turing", "nvidia").has_wgmma);
}

static void generic_is_portable_on_every_device(void **state) {
    for (const shim_device *device = shim_devices; device->name != NULL; device++) {
        const pcl_capabilities can = capabilities_as(*state, device->name, "generic");
        assert_false(can.has_wgmma || can.is_cpu);
        assert_int_equal(can.ptx_level, 0);
        assert_int_equal(can.matrix_unit, PCL_MATRIX_NONE);
        assert_int_equal(can.max_group_items, 256);
        assert_int_equal(can.local_bytes, 32 << 10);
    }
}

/* The simulated device refuses a build without its option for large buffers. */
static void generic_keeps_the_drivers_workarounds(void **state) {
    pentacl_runtime *runtime = open_as(*state, "intel-arc", "generic");
    expect_adder_works(runtime, 3);
    pentacl_runtime_destroy(runtime);
}

static void a_wrong_profile_is_an_error(void **state) {
    sandbox *box = *state;
    pentacl_runtime *runtime = NULL;
    shim.device = shim_find_device("nvidia-turing");
    box->options.profile = "hopper";
    expect_invalid(pentacl_runtime_create(&box->options, &runtime), "\"hopper\", but must be");
    box->options.profile = "nvidia-mma";
    expect_error(pentacl_runtime_create(&box->options, &runtime), PENTACL_ERROR_UNSUPPORTED,
                 "cannot run the profile nvidia-mma, only nvidia or generic");
    box->options.profile = "cpu";
    expect_error(pentacl_runtime_create(&box->options, &runtime), PENTACL_ERROR_UNSUPPORTED,
                 "cannot run the profile cpu");
    assert_null(runtime);
}

static void expect_profile(sandbox *box, const char *option, const char *expected) {
    pentacl_runtime *runtime = open_as(box, "nvidia", option);
    assert_string_equal(info_of(runtime).profile, expected);
    pentacl_runtime_destroy(runtime);
}

static void the_option_beats_the_environment(void **state) {
    sandbox *box = *state;
    setenv("PENTACL_PROFILE", "generic", 1);
    expect_profile(box, NULL, "generic");
    expect_profile(box, "nvidia-mma", "nvidia-mma");
    box->options.flags |= PENTACL_RUNTIME_NO_ENVIRONMENT;
    expect_profile(box, NULL, "nvidia");
    unsetenv("PENTACL_PROFILE");
}

static void note_entries(void *user, const pentacl_property *property) {
    if (strcmp(property->name, "PENTACL_TUNING_ENTRIES") == 0) {
        *(uint64_t *)user = property->number;
    }
}

static uint64_t tuned_entries(sandbox *box, const char *profile) {
    uint64_t entries = 0;
    pentacl_runtime *runtime = open_as(box, "nvidia", profile);
    expect_ok(pentacl_runtime_describe(runtime, note_entries, &entries));
    pentacl_runtime_destroy(runtime);
    return entries;
}

/* Section i has 2^i rules, so a count tells which sections were read. */
static void each_profile_reads_its_own_tuning(void **state) {
    sandbox *box = *state;
    const char *const sections[] = {
        "device \"nvidia\" driver \"1\"", "device \"nvidia-mma on nvidia\" driver \"1\"",
        "device \"generic on nvidia\" driver \"1\"", "profile nvidia", "profile nvidia-mma"};
    FILE *file = fopen(box->tuning_file, "w");
    assert_non_null(file);
    (void)fputs("pentacl-tuning 1\n", file);
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
        (void)fprintf(file, "[%s]\n", sections[i]);
        for (int rule = 0; rule < 1 << i; rule++) {
            (void)fputs("tril * * general\n", file);
        }
    }
    assert_int_equal(fclose(file), 0);
    assert_int_equal(tuned_entries(box, NULL), 1 + 8);
    assert_int_equal(tuned_entries(box, "nvidia"), 1 + 8);
    assert_int_equal(tuned_entries(box, "nvidia-mma"), 2 + 8 + 16);
    assert_int_equal(tuned_entries(box, "generic"), 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        sandbox_test(only_hopper_under_its_own_profile_has_wgmma),
        sandbox_test(generic_is_portable_on_every_device),
        sandbox_test(generic_keeps_the_drivers_workarounds),
        sandbox_test(a_wrong_profile_is_an_error),
        sandbox_test(the_option_beats_the_environment),
        sandbox_test(each_profile_reads_its_own_tuning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
