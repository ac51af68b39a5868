/* All that the library believes about vendors and their drivers. */
#ifndef PCL_RUNTIME_DEVICE_PROFILE_H
#define PCL_RUNTIME_DEVICE_PROFILE_H

#include <pentacl/pentacl.h>
#include <stdbool.h>

/* Profiles that a user may choose in place of a device's own. */
#define PCL_PROFILE_GENERIC "generic"
#define PCL_PROFILE_NVIDIA_MMA "nvidia-mma"

typedef struct pcl_profile {
    const char *name;
    /* What it matches. A vendor of 0 and a NULL platform match any. */
    pentacl_device_type type;
    uint32_t vendor_id;
    const char *platform; /* how the platform's name starts */

    const char *build_options; /* NULL: none */
    int32_t simd_width;        /* where the driver does not tell */
    int32_t unit_lanes;        /* f32 lanes in what the driver calls a compute unit */
    bool pairs_wave32_units;   /* it counts the compute units of RDNA in pairs */
    bool is_vendors_driver;
    /* Without those options, addresses past 4 GiB in a buffer silently wrap. */
    bool wraps_without_options;
    bool has_inline_ptx;
    bool has_amd_builtins;
    bool has_intel_builtins;
    const char *large_registers_option; /* see PCL_LARGE_REGISTERS */
    /* CL_KERNEL_WORK_GROUP_SIZE is too low, and any size that the device and its registers allow
     * works. */
    bool understates_kernel_groups;
    /* A kernel's static __local arrays count twice against the device's local memory. */
    bool doubles_local_memory;
    /* The driver makes a kernel's machine code at its first launch, and only a binary that is
     * fetched after that holds it. */
    bool compiles_at_launch;
    /* A work-item's loops silently end after 65,535 rounds in all. */
    bool cuts_long_loops;
} pcl_profile;

const pcl_profile *pcl_profile_match(const char *platform_name, pentacl_device_type type,
                                     uint32_t vendor_id);

/* PENTACL_ERROR_INVALID unless it is NULL or the name of a profile. */
pentacl_status pcl_profile_check_name(const char *name);

/* What NVIDIA's driver reports too low. */
typedef struct pcl_ptx_limits {
    int32_t level;
    int32_t local_kib; /* the most for one work-group, the compiler's own share included */
} pcl_ptx_limits;

/* NULL for a compute capability (times ten) that is not known. */
const pcl_ptx_limits *pcl_profile_ptx_limits(int32_t level);

#endif
