/* A toy inference engine with its own context, an out-of-order queue and one cl_mem for all its
 * tensors. It uses pentacl's public headers only. */
#ifndef TESTS_EMBEDDING_ENGINE_H
#define TESTS_EMBEDDING_ENGINE_H

#include "reference/verify.h"
#include "runtime/support/expect.h"

typedef struct engine {
    cl_context context;
    cl_command_queue commands;
    cl_mem arena;
    uint64_t arena_used;
    cl_event last_run;
    pentacl_runtime *runtime;
    pentacl_queue *queue;
    ref_random random;
} engine;

typedef struct tensor {
    pentacl_tensor_desc desc;
    pentacl_operand place;
} tensor;

engine engine_open(const pentacl_runtime_options *options);
void engine_close(engine *host);

/* Filled with random values. */
tensor engine_input(engine *host, pentacl_dtype dtype, int32_t rank, const int64_t *shape,
                    pentacl_layout layout);
/* Gives the plan an output and scratch, runs it after the run before, and destroys it. */
tensor engine_run(engine *host, pentacl_plan *plan, pentacl_args args);

/* Waits, and compares what the call's slots hold with the reference. Unused slots are all zeros. */
void engine_expect(const engine *host, ref_call call, const tensor slots[REF_SLOTS]);

#endif
