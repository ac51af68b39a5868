/* The variant of cl/scan/cpu.cl. */
#include "ops/scan/shared.h"
#include "scan/args.h"

/* Fewer lines than this are not worth a work-item of their own. */
#define MIN_PART_LINES 32
#define SMALL_TILE_KIB INT64_C(32)
#define LARGE_TILE_KIB INT64_C(128)

enum { KNOB_TASKS };

/* A cropped plane is the fastest as one tile, but some runtimes have little local memory. */
static int64_t tile_kib(const pcl_builder *builder) {
    return builder->device->local_bytes > LARGE_TILE_KIB * 1024 * 2 ? LARGE_TILE_KIB
                                                                    : SMALL_TILE_KIB;
}

static pentacl_status build(pcl_builder *builder) {
    const pcl_problem *problem = builder->problem;
    const pcl_scan_shape shape = pcl_scan_shape_of(problem);
    scan_view view;
    if (!pcl_scan_view_of(problem, &view)) {
        return pcl_decline(builder, PCL_SCAN_NEEDS_PLANES);
    }
    if (shape.length > INT32_MAX) {
        return pcl_decline(builder, "needs planes of fewer than 2^31 elements");
    }
    const int64_t planes = shape.batch * shape.channels;
    const int64_t tasks = pcl_cpu_tasks(builder, builder->knobs[KNOB_TASKS]);
    const int64_t item_planes = pcl_ceil_div(planes, tasks);
    const int64_t parts =
        pcl_max(pcl_min(tasks / planes, pcl_min(shape.height, shape.width) / MIN_PART_LINES), 1);
    const scan_cpu_args args = {.planes = (u64)planes,
                                .channels = (u64)shape.channels,
                                .height = (u32)shape.height,
                                .view = view,
                                .item_planes = (u32)pcl_min(item_planes, INT32_MAX),
                                .plane_parts = (u32)parts};
    const pcl_program_spec program = {"scan/cpu.cl",
                                      {{"OPERATOR", problem->op},
                                       {"ELEMENT_BYTES", pcl_element_bytes(problem)},
                                       {"CROPPED", view.row_gap != 0},
                                       {"TILE_KIB", tile_kib(builder)},
                                       {"SUM_TYPE", pcl_scan_sum_type(problem)}}};
    return pcl_add_move(builder, &program, "scan_cpu",
                        pcl_ceil_div(planes, args.item_planes) * parts, 1, &args, sizeof args);
}

const pcl_variant pcl_scan_cpu = {.name = "cpu",
                                  .tune_scope = PCL_FOR_CPUS,
                                  .build = build,
                                  .knobs = {PCL_KNOB("tasks", 16, 4, 64)}};
