/* Activations that keep a NaN a NaN. */
#ifndef CL_COMMON_ACTIVATION_H
#define CL_COMMON_ACTIVATION_H

#include "common/kernel.h"

INLINE float silu(float value) {
#if DEVICE_PTX_LEVEL
    /* Both instructions are within 2 ulp; the native_ functions promise nothing elsewhere. */
    float decay, gate;
    __asm__("ex2.approx.ftz.f32 %0, %1;" : "=f"(decay) : "f"(value * -M_LOG2E_F));
    __asm__("rcp.approx.ftz.f32 %0, %1;" : "=f"(gate) : "f"(1.0f + decay));
    return value * gate;
#else
    return value / (1.0f + exp(-value));
#endif
}

/* Cheaper where a GPU has an instruction for tanh, and good enough to round to 16 bits. */
INLINE float silu_for_16_bits(float value) {
#if DEVICE_PTX_LEVEL >= 75
    const float half_value = 0.5f * value;
    float gate;
    __asm__("tanh.approx.f32 %0, %1;" : "=f"(gate) : "f"(half_value));
    return fma(half_value, gate, half_value);
#else
    return silu(value);
#endif
}

INLINE float activate(float value, int activation) {
    if (activation == ACTIVATION_SILU) {
        return silu(value);
    }
    return activation == ACTIVATION_RELU && value < 0.0f ? 0.0f : value;
}

#endif
