/* What names a program, and what a request for one gives. */
#ifndef PCL_RUNTIME_PROGRAM_SPEC_H
#define PCL_RUNTIME_PROGRAM_SPEC_H

#include <stdint.h>

#define PCL_MAX_DEFINES 32

/* Values are numbers, so that no text of a user's reaches the build options. */
typedef struct pcl_define {
    const char *name;
    int64_t value;
} pcl_define;

/* Strings are literals. Every program also gets DEVICE_IS_CPU and DEVICE_PTX_LEVEL. A source's
 * #include "..." lines name files from the root of cl/. */
typedef struct pcl_program_spec {
    const char *source;                  /* "tril/general.cl" */
    pcl_define defines[PCL_MAX_DEFINES]; /* up to the first without a name */
} pcl_program_spec;

/* Among a spec's defines, it has the program retargeted to sm_90a, for a device with has_wgmma. The
 * source emits each instruction that needs that target as asm volatile("//@" TEXT "\n"). See
 * retarget.h. A program with such instructions and without this define is refused. */
#define PCL_RETARGET_NAME "TARGET_SM_90A"
#define PCL_RETARGET                                                                               \
    { PCL_RETARGET_NAME, 1 }

/* Among a spec's defines, it asks for twice the registers in half the threads, where a driver has
 * an option for that. */
#define PCL_LARGE_REGISTERS_NAME "LARGE_REGISTERS"
#define PCL_LARGE_REGISTERS                                                                        \
    { PCL_LARGE_REGISTERS_NAME, 1 }

/* The name of a define whose value, unless 0, limits a work-item's registers under NVIDIA's driver.
 * Left alone, its assembler may take so many that fewer work-groups run at once. */
#define PCL_MAX_REGISTERS_NAME "MAX_REGISTERS"

/* Lives as long as its runtime, and is safe to share between threads. */
typedef struct pcl_kernel pcl_kernel;

/* Ordered by cost. */
typedef enum pcl_program_origin {
    PCL_PROGRAM_IN_MEMORY = 0,
    PCL_PROGRAM_FROM_CACHE = 1,
    PCL_PROGRAM_BUILT = 2
} pcl_program_origin;

#endif
