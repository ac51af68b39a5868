/* What every kernel file starts from. */
#ifndef CL_COMMON_KERNEL_H
#define CL_COMMON_KERNEL_H

#include "common/shared.h"

#ifndef DEVICE_IS_CPU
#define DEVICE_IS_CPU 0
#endif
#ifndef DEVICE_PTX_LEVEL
#define DEVICE_PTX_LEVEL 0
#endif
#ifndef DEVICE_SHUFFLE_LANES
#define DEVICE_SHUFFLE_LANES 0
#endif

#define INLINE static inline __attribute__((always_inline))

/* Keeps a `do` loop from being unrolled. rusticl 22.3 ends the process on a pragma before one. */
#if DEVICE_PTX_LEVEL || DEVICE_IS_CPU
#define ROLLED _Pragma("unroll 1")
#else
#define ROLLED
#endif

/* A fixed group size lets a driver budget registers, and finish compiling before the launch. But it
 * makes NVIDIA's ignore a limit on registers. */
#if DEVICE_PTX_LEVEL && defined(MAX_REGISTERS) && MAX_REGISTERS
#define KERNEL(items) __kernel void
#else
#define KERNEL(items) __kernel __attribute__((reqd_work_group_size(items, 1, 1))) void
#endif

/* A buffer parameter, and the address of its first element. */
#define INPUT(name) __global const uchar *name##_buffer, ulong name##_offset
#define OUTPUT(name) __global uchar *name##_buffer, ulong name##_offset
#define ADDRESS(name) (name##_buffer + name##_offset)

#endif
