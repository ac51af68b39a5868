/* One runtime and its plans, shared between threads. The `thread` preset runs this under TSan. */
#include "runtime/support/samples.h"
#include "runtime/support/sandbox.h"
#include "shim/shim.h"

#include <pthread.h>
#include <semaphore.h>

#define THREADS 8
#define ROUNDS 20

typedef struct crew {
    pentacl_runtime *runtime;
    ref_call calls[FAMILY_COUNT];
    pentacl_plan *plans[FAMILY_COUNT]; /* each made by one thread, and run by all */
    uint32_t other_order;              /* for every second queue */
    pthread_barrier_t barrier;
    atomic_int joined;
    atomic_int right_results;
} crew;

static bool run_shared_plan(sample *data, const pentacl_plan *plan) {
    bool ok = true;
    for (int round = 0; round < ROUNDS && ok; round++) {
        ok = pentacl_run(data->instance.queue, plan, &data->instance.args) == PENTACL_OK;
    }
    return ok && sample_is_right(data);
}

static void *work(void *argument) {
    crew *all = argument;
    const int me = all->joined++;
    const pentacl_queue_options options = {sizeof options, me % 2 ? all->other_order : 0};
    pentacl_queue *queue = NULL;
    (void)pentacl_queue_create(all->runtime, &options, &queue);
    for (int family = 0; family < FAMILY_COUNT; family++) {
        sample data;
        pthread_barrier_wait(&all->barrier);
        const bool opened =
            sample_open(&data, all->runtime, queue, all->calls[family]) == PENTACL_OK;
        if (me == family) {
            (void)ref_call_plan(all->runtime, &all->calls[family], NULL, &all->plans[family]);
        }
        pthread_barrier_wait(&all->barrier);
        all->right_results += opened && run_shared_plan(&data, all->plans[family]);
        sample_close(&data);
    }
    pentacl_queue_destroy(queue);
    return NULL;
}

static long builds_for_one_thread(const sandbox *box) {
    const long before = shim_seen.builds;
    pentacl_runtime *runtime = open_runtime(&box->library_options);
    for (size_t family = 0; family < FAMILY_COUNT; family++) {
        const ref_call call = small_call(family_ops[family]);
        pentacl_plan *plan = NULL;
        expect_ok(ref_call_plan(runtime, &call, NULL, &plan));
        pentacl_plan_destroy(plan);
    }
    pentacl_runtime_destroy(runtime);
    return shim_seen.builds - before;
}

static void eight_threads_share_programs_and_plans(void **state) {
    const sandbox *box = *state;
    crew all = {.runtime = open_runtime(&box->library_options)};
    for (size_t family = 0; family < FAMILY_COUNT; family++) {
        all.calls[family] = small_call(family_ops[family]);
    }
    all.other_order = out_of_order_if_offered(all.runtime);
    pthread_barrier_init(&all.barrier, NULL, THREADS);
    const long before = shim_seen.builds;
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, work, &all), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    const long builds = shim_seen.builds - before;
    pthread_barrier_destroy(&all.barrier);
    pentacl_runtime_destroy(all.runtime);
    for (size_t family = 0; family < FAMILY_COUNT; family++) {
        pentacl_plan_destroy(all.plans[family]);
    }
    assert_int_equal(all.right_results, THREADS * FAMILY_COUNT);
    assert_int_equal(builds, builds_for_one_thread(box));
}

static sem_t build_started;
static sem_t build_may_go_on;

static void stall_first_build(void) {
    shim.before_build = NULL;
    sem_post(&build_started);
    sem_wait(&build_may_go_on);
}

static void *plan_tril(void *runtime) {
    const ref_call call = small_call(PENTACL_OP_TRIL);
    pentacl_plan *plan = NULL;
    (void)ref_call_plan(runtime, &call, NULL, &plan);
    return plan;
}

/* If the stalled build held anything that the main thread needs, this would never end. */
static void a_build_blocks_no_other_plan(void **state) {
    const sandbox *box = *state;
    pentacl_runtime *runtime = open_runtime(&box->library_options);
    pentacl_queue *queue = open_queue(runtime, 0);
    sem_init(&build_started, 0, 0);
    sem_init(&build_may_go_on, 0, 0);
    shim.before_build = stall_first_build;
    pthread_t builder;
    assert_int_equal(pthread_create(&builder, NULL, plan_tril, runtime), 0);
    sem_wait(&build_started);

    sample data;
    expect_ok(sample_open(&data, runtime, queue, small_call(PENTACL_OP_CROSS_SCAN)));
    assert_true(run_shared_plan(&data, data.instance.plan));
    ref_call impatient = small_call(PENTACL_OP_TRIL);
    impatient.options.flags = PENTACL_PLAN_NO_COMPILE;
    pentacl_plan *plan = NULL;
    expect_error(ref_call_plan(runtime, &impatient, NULL, &plan), PENTACL_ERROR_WOULD_COMPILE, "");

    sem_post(&build_may_go_on);
    void *built = NULL;
    pthread_join(builder, &built);
    assert_non_null(built);
    pentacl_plan_destroy(built);
    sample_close(&data);
    pentacl_queue_destroy(queue);
    pentacl_runtime_destroy(runtime);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        sandbox_test(eight_threads_share_programs_and_plans),
        sandbox_test(a_build_blocks_no_other_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
