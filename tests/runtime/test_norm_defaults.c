/* How the defaults share out a channels-last group norm, on a simulated NVIDIA GPU. */
#include "ops/group_norm/shared.h"
#include "plan/plan.h"
#include "runtime/runtime.h"
#include "runtime/support/samples.h"
#include "runtime/support/sandbox.h"
#include "shim/shim.h"

typedef struct outcome {
    const char *variant;
    int64_t work_groups; /* of the last launch */
    int64_t resident;
    size_t launches;
} outcome;

static outcome plan_norm(const sandbox *box, pentacl_dtype dtype, const int64_t shape[4],
                         int64_t groups) {
    shim.device = shim_find_device("nvidia");
    pentacl_runtime *runtime = open_runtime(&box->library_options);
    ref_call call = sample_call(PENTACL_OP_GROUP_NORM, dtype, PENTACL_LAYOUT_CHANNELS_LAST, shape);
    call.group_norm.groups = groups;
    pentacl_plan *plan = NULL;
    expect_ok(ref_call_plan(runtime, &call, NULL, &plan));
    const size_t last = plan->list.count - 1;
    const int64_t items = (int64_t)plan->list.steps[last].local[0];
    const outcome chosen = {
        plan->choice.variant->name, (int64_t)plan->list.steps[last].global[0] / items,
        pcl_norm_resident_groups(pcl_runtime_capabilities(runtime), items), plan->list.count};
    pentacl_plan_destroy(plan);
    pentacl_runtime_destroy(runtime);
    return chosen;
}

/* Slices that a work-group holds whole would make 416 work-groups, where 396 run at once. */
static void longer_slices_save_a_nearly_empty_wave(void **state) {
    const outcome chosen = plan_norm(*state, PENTACL_F16, (int64_t[]){8, 640, 48, 48}, 32);
    assert_string_equal(chosen.variant, "pixels_linked");
    assert_int_equal(chosen.resident, 396);
    assert_in_range(chosen.work_groups, 360, 396);
}

/* Whole pixels would leave each work-item eight slices to wait for. */
static void a_large_image_is_read_once_in_narrower_bands(void **state) {
    const outcome chosen = plan_norm(*state, PENTACL_F16, (int64_t[]){96, 128, 120, 120}, 32);
    assert_string_equal(chosen.variant, "pixels_linked");
}

static void linked_slices_take_one_launch_at_any_batch_size(void **state) {
    for (int64_t samples = 1; samples <= 16; samples *= 4) {
        const outcome chosen =
            plan_norm(*state, PENTACL_F16, (int64_t[]){samples, 512, 96, 96}, 32);
        assert_string_equal(chosen.variant, "pixels_linked");
        assert_int_equal(chosen.launches, 1);
    }
}

/* With a group for each channel, scratch has room for too few slices to hold a wide band. */
static void an_instance_norm_is_linked_in_narrower_bands(void **state) {
    const outcome chosen = plan_norm(*state, PENTACL_BF16, (int64_t[]){30, 384, 80, 90}, 384);
    assert_string_equal(chosen.variant, "pixels_linked");
}

/* Scratch has room for 25 slices, but a group's four lanes wait for 24 at most. */
static void slices_are_no_more_than_a_group_waits_for(void **state) {
    const outcome chosen = plan_norm(*state, PENTACL_F16, (int64_t[]){4, 64, 143, 143}, 64);
    assert_string_equal(chosen.variant, "pixels_linked");
    assert_int_equal(chosen.work_groups, 4 * 24);
}

/* Scratch has room for 25 slices, which would each be one and a half batches of 272 pixels. */
static void slices_of_narrow_packets_are_whole_batches(void **state) {
    const outcome chosen = plan_norm(*state, PENTACL_F16, (int64_t[]){256, 30, 101, 101}, 15);
    assert_string_equal(chosen.variant, "pixels_linked");
    assert_int_equal(chosen.work_groups, 256 * pcl_ceil_div(INT64_C(101) * 101, INT64_C(2) * 272));
}

static void a_work_group_takes_more_than_a_sector_of_each_pixel(void **state) {
    const int64_t shape[] = {300, 64, 40, 37};
    assert_string_equal(plan_norm(*state, PENTACL_F32, shape, 8).variant, "pixels_linked");
    assert_string_equal(plan_norm(*state, PENTACL_F32, (int64_t[]){300, 64, 20, 37}, 8).variant,
                        "pixels");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        sandbox_test(longer_slices_save_a_nearly_empty_wave),
        sandbox_test(a_large_image_is_read_once_in_narrower_bands),
        sandbox_test(linked_slices_take_one_launch_at_any_batch_size),
        sandbox_test(an_instance_norm_is_linked_in_narrower_bands),
        sandbox_test(slices_are_no_more_than_a_group_waits_for),
        sandbox_test(slices_of_narrow_packets_are_whole_batches),
        sandbox_test(a_work_group_takes_more_than_a_sector_of_each_pixel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
