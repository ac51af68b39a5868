#include "runtime/device/device.h"
#include "core/arith.h"
#include "core/system/system.h"
#include "core/text.h"
#include "runtime/device/matrix_unit.h"

#include <CL/cl_ext.h>
#include <string.h>

#define KIB INT64_C(1024)
/* NVIDIA's compiler adds a little local memory of its own to a kernel's arrays. */
#define PTX_LOCAL_MARGIN (3 * KIB)
#define FIRST_MMA_LEVEL 80
#define HOPPER_LEVEL 90
#define GENERIC_GROUP_ITEMS 256
#define GENERIC_LOCAL_BYTES (32 * KIB)
#define USUAL_CLOCK_MHZ 1000
#define MAX_ITEM_DIMENSIONS 16
#define MAX_SUB_GROUP_SIZES 8
#define AMD_SHUFFLE_LANES 32 /* the smaller of its wavefronts, so right for either */
#define UNLISTED "the architecture is not listed as having one"

#define QUERY(device, name, value)                                                                 \
    PCL_CL(clGetDeviceInfo, (device)->handle, name, sizeof(value), &(value), NULL)

static int64_t to_signed(uint64_t value) { return value > INT64_MAX ? INT64_MAX : (int64_t)value; }

static bool has_extension(const pcl_device *device, const char *name) {
    return strstr(device->extensions, name) != NULL;
}

static pentacl_status read_names(pcl_device *device) {
    PCL_TRY(PCL_CL(clGetDeviceInfo, device->handle, CL_DEVICE_PLATFORM, sizeof(cl_platform_id),
                   &device->platform, NULL));
    PCL_TRY(pcl_platform_text(device->platform, CL_PLATFORM_NAME, &device->platform_name));
    PCL_TRY(pcl_platform_text(device->platform, CL_PLATFORM_VERSION, &device->platform_version));
    PCL_TRY(pcl_device_text(device->handle, CL_DEVICE_NAME, &device->name));
    PCL_TRY(pcl_device_text(device->handle, CL_DEVICE_VERSION, &device->version));
    PCL_TRY(pcl_device_text(device->handle, CL_DRIVER_VERSION, &device->driver_version));
    return pcl_device_text(device->handle, CL_DEVICE_EXTENSIONS, &device->extensions);
}

static pentacl_status read_kind(pcl_device *device) {
    cl_device_type type = 0;
    cl_uint vendor_id = 0;
    PCL_TRY(QUERY(device, CL_DEVICE_TYPE, type));
    PCL_TRY(QUERY(device, CL_DEVICE_VENDOR_ID, vendor_id));
    /* A simulator may claim every type, and then stands in for a GPU. */
    if ((type & CL_DEVICE_TYPE_GPU) != 0) {
        device->type = PENTACL_DEVICE_GPU;
    } else if ((type & CL_DEVICE_TYPE_CPU) != 0) {
        device->type = PENTACL_DEVICE_CPU;
    }
    device->profile = pcl_profile_match(device->platform_name, device->type, vendor_id);
    device->profile_name = device->profile->name;

    /* OpenCL 2.0 deprecates this query, so a driver may refuse it. */
    cl_bool unified = CL_FALSE;
    (void)QUERY(device, CL_DEVICE_HOST_UNIFIED_MEMORY, unified);
    device->shares_host_memory = unified != CL_FALSE || device->type == PENTACL_DEVICE_CPU;
    return PENTACL_OK;
}

static pentacl_status read_compute_limits(pcl_device *device) {
    cl_uint units = 0;
    cl_uint vector_width = 0;
    size_t group_items = 0;
    size_t item_sizes[MAX_ITEM_DIMENSIONS] = {0};
    PCL_TRY(QUERY(device, CL_DEVICE_MAX_COMPUTE_UNITS, units));
    PCL_TRY(QUERY(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, vector_width));
    PCL_TRY(QUERY(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, group_items));
    PCL_TRY(QUERY(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, item_sizes));
    /* Only for ranking, so a driver that gives no clock gets a usual one. */
    if (QUERY(device, CL_DEVICE_MAX_CLOCK_FREQUENCY, device->clock_mhz) != PENTACL_OK ||
        device->clock_mhz == 0) {
        device->clock_mhz = USUAL_CLOCK_MHZ;
    }

    pcl_capabilities *can = &device->capabilities;
    can->cuts_long_loops = device->profile->cuts_long_loops;
    can->is_cpu = device->type == PENTACL_DEVICE_CPU && !can->cuts_long_loops;
    can->has_blas = PCL_WITH_CLBLAST;
    can->simd_width = device->profile->simd_width;
    can->float_vector_width = can->is_cpu ? pcl_max(vector_width, 1) : 1;
    can->compute_units = pcl_max(units, 1);
    can->max_group_items = pcl_min(to_signed(group_items), to_signed(item_sizes[0]));
    return PENTACL_OK;
}

static pentacl_status read_memory_limits(pcl_device *device) {
    cl_ulong local = 0;
    cl_ulong allocation = 0;
    PCL_TRY(QUERY(device, CL_DEVICE_GLOBAL_MEM_SIZE, device->memory_bytes));
    PCL_TRY(QUERY(device, CL_DEVICE_LOCAL_MEM_SIZE, local));
    PCL_TRY(QUERY(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, allocation));

    pcl_capabilities *can = &device->capabilities;
    device->kernel_local_bytes = to_signed(local);
    can->local_bytes = device->kernel_local_bytes / (device->profile->doubles_local_memory ? 2 : 1);
    can->max_allocation_bytes = to_signed(allocation);
    return PENTACL_OK;
}

static pentacl_status read_ptx_level(pcl_device *device) {
    cl_uint major = 0;
    cl_uint minor = 0;
    PCL_TRY(QUERY(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, major));
    PCL_TRY(QUERY(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, minor));

    pcl_capabilities *can = &device->capabilities;
    can->ptx_level = (int32_t)(major * 10 + minor);
    can->matrix_unit = can->ptx_level >= FIRST_MMA_LEVEL ? PCL_MATRIX_PTX_MMA : PCL_MATRIX_NONE;
    can->has_wgmma = can->ptx_level == HOPPER_LEVEL;
    const pcl_ptx_limits *limits = pcl_profile_ptx_limits(can->ptx_level);
    if (limits != NULL) {
        device->kernel_local_bytes = limits->local_kib * KIB;
        can->local_bytes = device->kernel_local_bytes - PTX_LOCAL_MARGIN;
    }
    return PENTACL_OK;
}

/* Only a hint for speed, so the profile's value stands if the driver gives none. */
static void read_wavefront_width(pcl_device *device) {
    cl_uint width = 0;
    if (QUERY(device, CL_DEVICE_WAVEFRONT_WIDTH_AMD, width) == PENTACL_OK && width > 0) {
        device->capabilities.simd_width = width;
    }
}

/* An execution unit of Intel's is as wide as its smallest sub-group: 8 lanes, or 16 on Xe-HPC and
 * from Xe2 on. 0 if the driver does not tell. */
static int64_t smallest_sub_group(const pcl_device *device) {
    size_t sizes[MAX_SUB_GROUP_SIZES] = {0};
    if (!has_extension(device, "cl_intel_required_subgroup_size") ||
        QUERY(device, CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizes) != PENTACL_OK) {
        return 0;
    }
    int64_t smallest = to_signed(sizes[0]);
    for (size_t i = 1; i < MAX_SUB_GROUP_SIZES && sizes[i] != 0; i++) {
        smallest = pcl_min(smallest, to_signed(sizes[i]));
    }
    return smallest;
}

static void read_amd_builtins(pcl_device *device) {
    pcl_capabilities *can = &device->capabilities;
    can->shuffle_lanes = AMD_SHUFFLE_LANES;
    can->matrix_unit = pcl_matrix_unit_of_amd(device->name, can->simd_width);
    device->why_no_matrix_unit = UNLISTED " in wavefronts of this width";
}

static bool offers_dpas(const pcl_device *device) {
    cl_bitfield features = 0;
    return has_extension(device, "cl_intel_subgroup_matrix_multiply_accumulate") &&
           has_extension(device, "cl_intel_subgroup_local_block_io") &&
           QUERY(device, CL_DEVICE_FEATURE_CAPABILITIES_INTEL, features) == PENTACL_OK &&
           (features & CL_DEVICE_FEATURE_FLAG_DPAS_INTEL) != 0;
}

static void read_intel_builtins(pcl_device *device) {
    pcl_capabilities *can = &device->capabilities;
    const int64_t lanes = smallest_sub_group(device);
    can->shuffle_lanes = has_extension(device, "cl_intel_subgroups") ? (int32_t)lanes : 0;
    cl_uint version = 0;
    const bool offered = offers_dpas(device);
    if (offered && QUERY(device, CL_DEVICE_IP_VERSION_INTEL, version) == PENTACL_OK) {
        can->matrix_unit = pcl_matrix_unit_of_intel(version, lanes);
    }
    device->why_no_matrix_unit = offered ? UNLISTED : "the driver does not offer DPAS";
}

/* The f32 multiply-adds that one of the driver's compute units does in a cycle. */
static int64_t lanes_per_unit(const pcl_device *device) {
    const pcl_capabilities *can = &device->capabilities;
    const int32_t level = can->ptx_level;
    if (level == 60 || (level >= 70 && level <= 80)) {
        return 64; /* Pascal's largest chip, Volta, Turing and the A100 */
    }
    if (device->profile->pairs_wave32_units && can->simd_width == 32) {
        return 2 * (int64_t)device->profile->unit_lanes;
    }
    const int64_t usual = pcl_max(device->profile->unit_lanes, 1);
    return device->type == PENTACL_DEVICE_GPU ? pcl_max(usual, smallest_sub_group(device)) : usual;
}

pentacl_status pcl_device_read(cl_device_id handle, pcl_device *device) {
    *device = (pcl_device){.handle = handle, .platform_index = -1, .index = -1};
    PCL_TRY(read_names(device));
    PCL_TRY(read_kind(device));
    PCL_TRY(read_compute_limits(device));
    PCL_TRY(read_memory_limits(device));
    if (device->profile->has_inline_ptx && has_extension(device, "cl_nv_device_attribute_query")) {
        PCL_TRY(read_ptx_level(device));
    }
    if (device->type == PENTACL_DEVICE_GPU &&
        has_extension(device, "cl_amd_device_attribute_query")) {
        read_wavefront_width(device);
    }
    if (device->profile->has_amd_builtins) {
        read_amd_builtins(device);
    } else if (device->profile->has_intel_builtins) {
        read_intel_builtins(device);
    }
    pcl_capabilities *can = &device->capabilities;
    can->lanes = can->compute_units * lanes_per_unit(device);
    can->has_watchdog = device->type != PENTACL_DEVICE_CPU;
    return PENTACL_OK;
}

static void keep_portable(pcl_device *device) {
    pcl_capabilities *can = &device->capabilities;
    can->is_cpu = false;
    can->float_vector_width = 1;
    can->has_blas = false; /* CLBlast has inline PTX and vendors' extensions of its own */
    can->has_wgmma = false;
    can->ptx_level = 0;
    can->matrix_unit = PCL_MATRIX_NONE;
    can->shuffle_lanes = 0;
    can->max_group_items = pcl_min(can->max_group_items, GENERIC_GROUP_ITEMS);
    const int64_t excess = pcl_max(can->local_bytes - GENERIC_LOCAL_BYTES, 0);
    can->local_bytes -= excess;
    device->kernel_local_bytes -= excess;
}

static pentacl_status use_other_profile(pcl_device *device, const char *name) {
    const bool has_mma = device->capabilities.matrix_unit == PCL_MATRIX_PTX_MMA;
    if (strcmp(name, PCL_PROFILE_GENERIC) == 0) {
        device->profile_name = PCL_PROFILE_GENERIC;
        keep_portable(device);
        return PENTACL_OK;
    }
    if (strcmp(name, PCL_PROFILE_NVIDIA_MMA) == 0 && has_mma) {
        device->profile_name = PCL_PROFILE_NVIDIA_MMA;
        device->capabilities.has_wgmma = false;
        device->capabilities.ptx_level =
            (int32_t)pcl_min(device->capabilities.ptx_level, HOPPER_LEVEL - 1);
        return PENTACL_OK;
    }
    const bool is_generic = strcmp(device->profile_name, PCL_PROFILE_GENERIC) == 0;
    return PCL_UNSUPPORTED("%s cannot run the profile %s, only %s%s%s", device->name, name,
                           device->profile_name, has_mma ? ", " PCL_PROFILE_NVIDIA_MMA : "",
                           is_generic ? "" : " or " PCL_PROFILE_GENERIC);
}

pentacl_status pcl_device_use_profile(pcl_device *device, const char *name) {
    if (name == NULL || strcmp(name, device->profile_name) == 0) {
        device->tuning_name = pcl_format("%s", device->name);
    } else {
        PCL_TRY(use_other_profile(device, name));
        /* What is fastest under one profile says nothing of another. */
        device->tuning_name = pcl_format("%s on %s", name, device->name);
    }
    return device->tuning_name != NULL ? PENTACL_OK : PENTACL_ERROR_OUT_OF_MEMORY;
}

void pcl_device_free(pcl_device *device) {
    pcl_free(device->platform_name);
    pcl_free(device->platform_version);
    pcl_free(device->name);
    pcl_free(device->version);
    pcl_free(device->driver_version);
    pcl_free(device->extensions);
    pcl_free(device->tuning_name);
    *device = (pcl_device){0};
}

/* Every kernel takes 64-bit offsets, which the embedded profile makes optional. */
static pentacl_status check_64_bit_integers(const pcl_device *device) {
    char *profile = NULL;
    PCL_TRY(pcl_device_text(device->handle, CL_DEVICE_PROFILE, &profile));
    const bool is_embedded = strstr(profile, "EMBEDDED_PROFILE") != NULL;
    pcl_free(profile);
    if (is_embedded && !has_extension(device, "cles_khr_int64")) {
        return PCL_UNSUPPORTED("%s has the embedded profile without 64-bit integers "
                               "(cles_khr_int64), which pentacl needs",
                               device->name);
    }
    return PENTACL_OK;
}

pentacl_status pcl_device_check_usable(const pcl_device *device) {
    cl_bool available = CL_FALSE;
    cl_bool compiles = CL_FALSE;
    PCL_TRY(QUERY(device, CL_DEVICE_AVAILABLE, available));
    PCL_TRY(QUERY(device, CL_DEVICE_COMPILER_AVAILABLE, compiles));
    if (available == CL_FALSE || compiles == CL_FALSE) {
        return PCL_UNSUPPORTED("%s %s", device->name,
                               available == CL_FALSE ? "is not available" : "has no compiler");
    }
    const size_t length = strlen("OpenCL 1.0");
    if (strncmp(device->version, "OpenCL 1.0", length) == 0 ||
        strncmp(device->version, "OpenCL 1.1", length) == 0) {
        return PCL_UNSUPPORTED("%s has %s, but pentacl needs OpenCL 1.2", device->name,
                               device->version);
    }
    return check_64_bit_integers(device);
}
