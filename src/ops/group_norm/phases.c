/* The launches of a group norm, which are alike for every variant. */
#include "ops/group_norm/group_norm.h"

/* Scratch may take 1% of the input, or this much. */
#define FREE_SCRATCH_BYTES 65536
#define SCRATCH_GRAIN 256

static void describe_norm(const pcl_problem *problem, norm_args *args) {
    *args = (norm_args){
        .gamma_stride = (u64)problem->tensors[PCL_GAMMA].strides[0],
        .beta_stride = (u64)problem->tensors[PCL_BETA].strides[0],
        .gamma_type = (i32)problem->tensors[PCL_GAMMA].dtype,
        .beta_type = (i32)problem->tensors[PCL_BETA].dtype,
        .activation = (i32)problem->params.group_norm.activation,
        .eps = (float)problem->params.group_norm.eps,
    };
}

static pcl_launch launch_of(const pcl_norm_job *job, const char *kernel) {
    return (pcl_launch){
        .program = job->program,
        .kernel = kernel,
        .groups = {job->work_groups[0], job->work_groups[1]},
        .items = {job->items},
        .buffers = {{PCL_INPUT, 0}},
        .args = job->args,
        .args_size = job->args_size,
    };
}

static pentacl_status add_writing_launch(pcl_builder *builder, const pcl_norm_job *job,
                                         const char *kernel, pcl_binding partials) {
    pcl_launch launch = launch_of(job, kernel);
    launch.buffers[1].slot = PCL_OUTPUT;
    launch.buffers[2].slot = PCL_GAMMA;
    launch.buffers[3].slot = PCL_BETA;
    launch.buffers[4] = partials;
    return pcl_add_launch(builder, &launch);
}

pentacl_status pcl_norm_launch_whole(pcl_builder *builder, const pcl_norm_job *job) {
    describe_norm(builder->problem, job->args);
    return add_writing_launch(builder, job, "norm_whole", (pcl_binding){PCL_SLOT_NONE, 0});
}

int64_t pcl_norm_max_slices(const pcl_norm_shape *shape) {
    const int64_t room = pcl_max(shape->bytes / 100, FREE_SCRATCH_BYTES) - SCRATCH_GRAIN;
    return room / NORM_PARTIAL_BYTES / shape->all_groups - 1; /* one more holds the merged sums */
}

static pcl_binding reserve_sums(pcl_builder *builder, int64_t count) {
    return (pcl_binding){PCL_SCRATCH, pcl_reserve_scratch(builder, count * NORM_PARTIAL_BYTES)};
}

/* Leaves `partials` and the job's arguments describing the merged sums. */
static pentacl_status add_merge(pcl_builder *builder, const pcl_norm_job *job, int64_t groups,
                                pcl_binding *partials) {
    const pcl_binding totals = reserve_sums(builder, groups);
    const pcl_launch launch = {
        .program = job->program,
        .kernel = "norm_merge",
        .groups = {groups},
        .items = {job->merge_items},
        .buffers = {*partials, totals},
        .args = job->args,
        .args_size = sizeof *job->args,
    };
    PCL_TRY(pcl_add_launch(builder, &launch));
    *partials = totals;
    job->args->partials = 1;
    return PENTACL_OK;
}

/* Describes the job's sums in scratch, and reserves them. */
static pentacl_status reserve_partials(pcl_builder *builder, const pcl_norm_job *job,
                                       const pcl_norm_shape *shape, int64_t slices,
                                       pcl_binding *partials) {
    if (slices > pcl_norm_max_slices(shape)) {
        return pcl_decline(builder, "would need too much scratch for so many small groups");
    }
    describe_norm(builder->problem, job->args);
    job->args->partials = (u32)slices;
    *partials = reserve_sums(builder, shape->all_groups * slices);
    return PENTACL_OK;
}

pentacl_status pcl_norm_launch_sliced(pcl_builder *builder, const pcl_norm_job *job, int64_t slices,
                                      bool merge) {
    const pcl_norm_shape shape = pcl_norm_shape_of(builder->problem);
    pcl_binding partials = {PCL_SLOT_NONE, 0};
    PCL_TRY(reserve_partials(builder, job, &shape, slices, &partials));
    pcl_launch gather = launch_of(job, "norm_gather");
    gather.buffers[1] = partials;
    PCL_TRY(pcl_add_launch(builder, &gather));
    if (merge) {
        PCL_TRY(add_merge(builder, job, shape.all_groups, &partials));
    }
    return add_writing_launch(builder, job, "norm_apply", partials);
}

pentacl_status pcl_norm_launch_linked(pcl_builder *builder, const pcl_norm_job *job,
                                      int64_t slices) {
    if (builder->problem->aliasing == PENTACL_ALIAS_IN_PLACE) {
        return pcl_decline(builder, "does not work in place");
    }
    const pcl_norm_shape shape = pcl_norm_shape_of(builder->problem);
    pcl_binding partials = {PCL_SLOT_NONE, 0};
    PCL_TRY(reserve_partials(builder, job, &shape, slices, &partials));
    const u64 count = (u64)(shape.all_groups * slices);
    const pcl_launch clear = {
        .program = job->program,
        .kernel = "norm_clear",
        .groups = {pcl_ceil_div((int64_t)count, job->items)},
        .items = {job->items},
        .buffers = {partials},
        .args = &count,
        .args_size = sizeof count,
    };
    PCL_TRY(pcl_add_launch(builder, &clear));
    return add_writing_launch(builder, job, "norm_linked", partials);
}
