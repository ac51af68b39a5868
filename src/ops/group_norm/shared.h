/* What group norm's variants share. */
#ifndef PCL_OPS_GROUP_NORM_SHARED_H
#define PCL_OPS_GROUP_NORM_SHARED_H

#include "group_norm/args.h"
#include "ops/variant.h"

/* The most batches of loads that one work-item adds up in a row: a longer sum would drift. */
#define PCL_NORM_MAX_BATCHES 256
/* A linked slice may be this many times what its work-group holds. Past that, too much is read
 * twice for waiting to pay. */
#define PCL_NORM_LINKED_EXCESS 2

/* How the work-items of a GPU variant load and keep their packets: see group_norm/packets.h. */
#define PCL_NORM_LOADING_KNOBS                                                                     \
    PCL_KNOB("packets", 4, 3, 5, 6, 8), PCL_KNOB("parked", 0, 1, 2, 3, 4),                         \
        PCL_KNOB("ahead", 0, 1, 2)

typedef struct pcl_norm_shape {
    int64_t samples;
    int64_t channels;
    int64_t plane;  /* elements of one channel of one sample */
    int64_t groups; /* in a sample */
    int64_t group_channels;
    int64_t group_elements;
    int64_t all_groups;
    int64_t value_bytes;
    int64_t bytes;
} pcl_norm_shape;

/* The problem's output must not be empty. */
pcl_norm_shape pcl_norm_shape_of(const pcl_problem *problem);

static inline bool pcl_norm_is_layer_norm(const pcl_norm_shape *shape) {
    return shape->plane == 1 && shape->groups == 1;
}

/* Whether both input and output are dense in that layout. */
bool pcl_norm_has_layout(const pcl_problem *problem, pentacl_layout layout);
/* Whether both have that layout's innermost axis dense, and planes that are rows of pixels. */
bool pcl_norm_view_of(const pcl_problem *problem, pentacl_layout layout, norm_view *view);
/* The alignment, up to a packet, of each of a tensor's rows; or if channels-last of its pixels. */
int64_t pcl_norm_view_alignment(const pcl_problem *problem, pcl_slot slot, pentacl_layout layout,
                                const norm_view *view);

/* The value of ALL_ACTIVATIONS for the unrolled programs. */
bool pcl_norm_needs_all_activations(const pcl_problem *problem);

/* The channels of the narrowest band of whole groups, and if possible of whole sectors of memory,
 * that tiles a pixel of a channels-last tensor. */
int64_t pcl_norm_least_band(const pcl_norm_shape *shape);

/* The largest multiple of `least` that divides `whole` and is within `most`; or `least` itself. */
int64_t pcl_norm_largest_part(int64_t whole, int64_t least, int64_t most);

/* How many of the tensor's slices one work-item takes on a CPU, to be worth its start. Only
 * norm_whole takes several, where a group has one partial result. */
int64_t pcl_norm_cpu_share(const pcl_norm_shape *shape, int64_t slices, int64_t partials);

/* A program with the kernels that group_norm/args.h describes, and how to launch them. */
typedef struct pcl_norm_job {
    const pcl_program_spec *program;
    int64_t work_groups;
    int64_t items;
    int64_t merge_items; /* the program's ITEMS */
    norm_args *args;     /* at the start of the kernels' arguments; the launch fills it in */
    size_t args_size;
    bool unrolled; /* the program's ALL_ACTIVATIONS is pcl_norm_needs_all_activations, and not 1 */
    bool is_general;  /* each of its kernels may be cut, and takes one element at a time */
    bool is_on_trial; /* it shuffles without asking for the self-test's verdict */
} pcl_norm_job;

pentacl_status pcl_norm_launch_whole(pcl_builder *builder, const pcl_norm_job *job);
/* norm_gather leaves `partials` moments a group, and norm_apply takes the same slices. Declines if
 * those would take too much scratch. */
pentacl_status pcl_norm_launch_sliced(pcl_builder *builder, const pcl_norm_job *job,
                                      int64_t partials);
/* The same with norm_merge between the two, which leaves norm_apply free to cut other slices. */
pentacl_status pcl_norm_launch_merged(pcl_builder *builder, const pcl_norm_job *gather,
                                      int64_t partials, const pcl_norm_job *apply);
/* Whichever of those three suits the number of slices. */
pentacl_status pcl_norm_launch_fewest(pcl_builder *builder, const pcl_norm_job *job, int64_t slices,
                                      int64_t most_unmerged);
/* norm_linked. Declines in place, where a slice that a work-group sums for a late
 * neighbour could already be overwritten. */
pentacl_status pcl_norm_launch_linked(pcl_builder *builder, const pcl_norm_job *job,
                                      int64_t slices);

/* The most slices that a group may have within the limit on scratch. */
int64_t pcl_norm_max_slices(const pcl_norm_shape *shape);
/* The same for linked slices, whose limit is twice as many bytes. */
int64_t pcl_norm_max_mailboxes(const pcl_norm_shape *shape);
/* About how many work-groups of so many work-items the device runs at once. */
int64_t pcl_norm_resident_groups(const pcl_capabilities *device, int64_t items);
/* The most registers of a work-item with which NVIDIA's GPUs run so many. */
int64_t pcl_norm_resident_registers(int64_t items);
/* The most slices of a group that should wait for one another. */
int64_t pcl_norm_max_linked_slices(const pcl_capabilities *device);

extern const pcl_variant pcl_norm_general;
extern const pcl_variant pcl_norm_planes;
extern const pcl_variant pcl_norm_planes_split;
extern const pcl_variant pcl_norm_planes_linked;
extern const pcl_variant pcl_norm_planes_staged;
extern const pcl_variant pcl_norm_cpu_planes;
extern const pcl_variant pcl_norm_pixels;
extern const pcl_variant pcl_norm_pixels_split;
extern const pcl_variant pcl_norm_pixels_linked;
extern const pcl_variant pcl_norm_pixels_folded;
extern const pcl_variant pcl_norm_cpu_pixels;
extern const pcl_variant pcl_norm_rows;

/* For the self-test of shuffles: `planes` without asking for their verdict, and what that runs. */
extern const pcl_variant pcl_norm_planes_on_trial;
#define PCL_NORM_PLANES_SOURCE "group_norm/planes.cl"

#endif
