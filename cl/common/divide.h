/* Division by a run-time constant, as a multiply and a shift. The dividend is below 2^31. */
#ifndef CL_COMMON_DIVIDE_H
#define CL_COMMON_DIVIDE_H

#include "common/kernel.h"

INLINE uint divide(uint dividend, fast_divisor divisor) {
    return (mul_hi(dividend, divisor.multiplier) + dividend) >> divisor.shift;
}

/* Returns the remainder, and leaves the quotient in *dividend. */
INLINE uint split_off(uint *dividend, fast_divisor divisor) {
    const uint quotient = divide(*dividend, divisor);
    const uint rest = *dividend - quotient * divisor.value;
    *dividend = quotient;
    return rest;
}

#endif
