/* What group norm's variants share. */
#ifndef PCL_OPS_GROUP_NORM_GROUP_NORM_H
#define PCL_OPS_GROUP_NORM_GROUP_NORM_H

#include "group_norm/args.h"
#include "ops/variant.h"

#define PCL_NORM_PACKET_BYTES 16
/* The most batches of loads that one work-item adds up in a row: a longer sum would drift. */
#define PCL_NORM_MAX_BATCHES 256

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

/* Whether both input and output are dense in that layout; and aligned to a packet. */
bool pcl_norm_has_layout(const pcl_problem *problem, pentacl_layout layout);
bool pcl_norm_is_aligned(const pcl_problem *problem);

/* A program with the kernels that group_norm/args.h describes, and how to launch them. */
typedef struct pcl_norm_job {
    const pcl_program_spec *program;
    int64_t work_groups[2];
    int64_t items;
    int64_t merge_items; /* the program's ITEMS */
    norm_args *args;     /* at the start of the kernels' arguments; the launch fills it in */
    size_t args_size;
} pcl_norm_job;

pentacl_status pcl_norm_launch_whole(pcl_builder *builder, const pcl_norm_job *job);
/* With `merge`, a launch of its own reduces each group's `slices` sums to one. Declines if those
 * would take too much scratch. */
pentacl_status pcl_norm_launch_sliced(pcl_builder *builder, const pcl_norm_job *job, int64_t slices,
                                      bool merge);
/* norm_clear and norm_linked. Declines in place, where a slice that a work-group sums for a late
 * neighbour could already be overwritten. */
pentacl_status pcl_norm_launch_linked(pcl_builder *builder, const pcl_norm_job *job,
                                      int64_t slices);

/* The most slices that a group may have within the limit on scratch. */
int64_t pcl_norm_max_slices(const pcl_norm_shape *shape);

extern const pcl_variant pcl_norm_general;
extern const pcl_variant pcl_norm_planes;
extern const pcl_variant pcl_norm_planes_split;
extern const pcl_variant pcl_norm_planes_linked;
extern const pcl_variant pcl_norm_cpu_planes;
extern const pcl_variant pcl_norm_pixels;
extern const pcl_variant pcl_norm_pixels_split;
extern const pcl_variant pcl_norm_pixels_linked;
extern const pcl_variant pcl_norm_cpu_pixels;

#endif
