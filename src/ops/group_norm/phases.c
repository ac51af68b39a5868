/* The launches of a group norm, which are alike for every variant. */
#include "ops/activation.h"
#include "ops/group_norm/shared.h"
#include "runtime/program/verdict.h"

#include <string.h>

/* Partial moments may take 1% of the input, or this much. Mailboxes take twice the room. */
#define FREE_SCRATCH_BYTES 65536
#define SCRATCH_GRAIN 256
/* About as many work-items as a compute unit runs at once, when they hold their values. */
#define RESIDENT_ITEMS 768
#define PTX_UNIT_REGISTERS 65536
#define PTX_REGISTER_GRAIN 8
#define CPU_LINKED_SLICES 64

static int64_t unit_groups(int64_t items) { return pcl_max(RESIDENT_ITEMS / items, 1); }

int64_t pcl_norm_resident_groups(const pcl_capabilities *device, int64_t items) {
    return device->compute_units * unit_groups(items);
}

int64_t pcl_norm_resident_registers(int64_t items) {
    return PTX_UNIT_REGISTERS / (unit_groups(items) * items) / PTX_REGISTER_GRAIN *
           PTX_REGISTER_GRAIN;
}

static void describe_norm(const pcl_builder *builder, const pcl_norm_job *job, int64_t partials) {
    const pcl_problem *problem = builder->problem;
    const pentacl_group_norm_params *params = &problem->params.group_norm;
    *job->args = (norm_args){
        .gamma_stride = (u64)problem->tensors[PCL_GAMMA].strides[0],
        .beta_stride = (u64)problem->tensors[PCL_BETA].strides[0],
        .gamma_type = (i32)problem->tensors[PCL_GAMMA].dtype,
        .beta_type = (i32)problem->tensors[PCL_BETA].dtype,
        .activation = pcl_activation_args(problem, params->activation, &params->activation_params),
        .eps = pcl_eps_in_f32(params->eps),
        .partials = (u32)partials,
        .resident_groups = (u32)pcl_norm_resident_groups(builder->device, job->items),
    };
}

/* Gives the program shuffles if they have passed their self-test. `general` never has them, so that
 * the last resort is portable. */
static pentacl_status add_launch(pcl_builder *builder, const pcl_norm_job *job,
                                 const pcl_launch *launch) {
    const int32_t lanes = builder->device->shuffle_lanes;
    bool shuffles = lanes != 0 && !job->is_general;
    if (shuffles && !job->is_on_trial) {
        PCL_TRY(pcl_verdict_require(builder->runtime, PCL_BUILTIN_SHUFFLE,
                                    !(builder->problem->flags & PENTACL_PLAN_NO_COMPILE),
                                    &shuffles));
    }
    if (!shuffles) {
        return pcl_add_launch(builder, launch);
    }
    pcl_program_spec program = *launch->program;
    pcl_define *unused = program.defines;
    while (unused->name != NULL) {
        unused++;
    }
    *unused = (pcl_define){"DEVICE_SHUFFLE_LANES", lanes};
    pcl_launch shuffling = *launch;
    shuffling.program = &program;
    return pcl_add_launch(builder, &shuffling);
}

static pcl_launch launch_of(const pcl_builder *builder, const pcl_norm_job *job,
                            const char *kernel) {
    const double elements = (double)pcl_tensor_elements(&builder->problem->tensors[PCL_INPUT]);
    const bool can_be_cut = job->is_general || strcmp(kernel, "norm_whole") == 0;
    return (pcl_launch){
        .program = job->program,
        .kernel = kernel,
        .groups = {job->work_groups},
        .items = {job->items},
        .buffers = {{PCL_INPUT, 0}},
        .args = job->args,
        .args_size = job->args_size,
        .products = job->is_general ? elements + (double)(job->work_groups * job->items) : 0,
        .pace = PCL_PACE_SCALAR,
        .first_group = can_be_cut ? &job->args->first_group : NULL,
        .stamp = strcmp(kernel, "norm_linked") == 0 ? &job->args->stamp : NULL,
    };
}

static pentacl_status add_writing_launch(pcl_builder *builder, const pcl_norm_job *job,
                                         const char *kernel, pcl_binding partials) {
    pcl_launch launch = launch_of(builder, job, kernel);
    launch.buffers[1].slot = PCL_OUTPUT;
    launch.buffers[2].slot = PCL_GAMMA;
    launch.buffers[3].slot = PCL_BETA;
    size_t count = 4;
    if (!job->unrolled || pcl_norm_needs_all_activations(builder->problem)) {
        launch.buffers[count++].slot = PCL_SLOPE;
    }
    launch.buffers[count] = partials;
    return add_launch(builder, job, &launch);
}

pentacl_status pcl_norm_launch_whole(pcl_builder *builder, const pcl_norm_job *job) {
    describe_norm(builder, job, 0);
    return add_writing_launch(builder, job, "norm_whole", (pcl_binding){PCL_SLOT_NONE, 0});
}

int64_t pcl_norm_max_mailboxes(const pcl_norm_shape *shape) {
    const int64_t room = pcl_max(shape->bytes / 100, FREE_SCRATCH_BYTES) - SCRATCH_GRAIN;
    return room / NORM_PARTIAL_BYTES / shape->all_groups;
}

/* One more place holds the merged moments. */
int64_t pcl_norm_max_slices(const pcl_norm_shape *shape) {
    return pcl_norm_max_mailboxes(shape) - 1;
}

/* All should be on the device at once. A CPU gets more than it can run, so that checks there reach
 * the code for slices that come late. */
int64_t pcl_norm_max_linked_slices(const pcl_capabilities *device) {
    return device->is_cpu ? CPU_LINKED_SLICES : device->compute_units;
}

static pcl_binding reserve_moments(pcl_builder *builder, int64_t count) {
    return (pcl_binding){PCL_SCRATCH, pcl_reserve_scratch(builder, count * NORM_PARTIAL_BYTES)};
}

static pentacl_status decline_scratch(pcl_builder *builder) {
    return pcl_decline(builder, "would need too much scratch for so many small groups");
}

static pentacl_status add_gather(pcl_builder *builder, const pcl_norm_job *job, int64_t partials,
                                 pcl_binding *moments) {
    const pcl_norm_shape shape = pcl_norm_shape_of(builder->problem);
    if (partials > pcl_norm_max_slices(&shape)) {
        return decline_scratch(builder);
    }
    describe_norm(builder, job, partials);
    *moments = reserve_moments(builder, shape.all_groups * partials);
    pcl_launch launch = launch_of(builder, job, "norm_gather");
    launch.buffers[1] = *moments;
    return add_launch(builder, job, &launch);
}

pentacl_status pcl_norm_launch_sliced(pcl_builder *builder, const pcl_norm_job *job,
                                      int64_t partials) {
    pcl_binding moments = {PCL_SLOT_NONE, 0};
    PCL_TRY(add_gather(builder, job, partials, &moments));
    return add_writing_launch(builder, job, "norm_apply", moments);
}

pentacl_status pcl_norm_launch_merged(pcl_builder *builder, const pcl_norm_job *gather,
                                      int64_t partials, const pcl_norm_job *apply) {
    pcl_binding moments = {PCL_SLOT_NONE, 0};
    PCL_TRY(add_gather(builder, gather, partials, &moments));
    const int64_t groups = pcl_norm_shape_of(builder->problem).all_groups;
    const pcl_binding totals = reserve_moments(builder, groups);
    const pcl_launch merge = {
        .program = gather->program,
        .kernel = "norm_merge",
        .groups = {groups},
        .items = {gather->merge_items},
        .buffers = {moments, totals},
        .args = gather->args,
        .args_size = sizeof *gather->args,
    };
    PCL_TRY(add_launch(builder, gather, &merge));
    describe_norm(builder, apply, 1);
    return add_writing_launch(builder, apply, "norm_apply", totals);
}

pentacl_status pcl_norm_launch_fewest(pcl_builder *builder, const pcl_norm_job *job, int64_t slices,
                                      int64_t most_unmerged) {
    if (slices == 1) {
        return pcl_norm_launch_whole(builder, job);
    }
    return slices > most_unmerged ? pcl_norm_launch_merged(builder, job, slices, job)
                                  : pcl_norm_launch_sliced(builder, job, slices);
}

pentacl_status pcl_norm_launch_linked(pcl_builder *builder, const pcl_norm_job *job,
                                      int64_t slices) {
    if (builder->problem->aliasing == PENTACL_ALIAS_IN_PLACE) {
        return pcl_decline(builder, "does not work in place");
    }
    const pcl_norm_shape shape = pcl_norm_shape_of(builder->problem);
    if (slices > pcl_norm_max_mailboxes(&shape)) {
        return decline_scratch(builder);
    }
    describe_norm(builder, job, slices);
    const pcl_binding mailboxes = {
        PCL_SCRATCH, pcl_reserve_scratch(builder, shape.all_groups * slices * NORM_MAILBOX_BYTES)};
    return add_writing_launch(builder, job, "norm_linked", mailboxes);
}
