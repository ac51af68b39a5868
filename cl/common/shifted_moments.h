/* Mean and variance as sums about an origin that is kept near the mean:
 *
 *     mean     = origin + first / count
 *     variance = second / count - (first / count)^2
 *
 * Merging is Chan's rule, as in moments.h, but `first` keeps what a float origin cannot hold of the
 * mean. So the mean has about twice the digits of a float, which an f32 group norm needs where the
 * deviation is far below the mean. That takes a fourth number, which a convolution does without:
 * its accumulators are already rounded more coarsely. */
#ifndef CL_COMMON_SHIFTED_MOMENTS_H
#define CL_COMMON_SHIFTED_MOMENTS_H

#include "common/kernel.h"

typedef struct shifted_moments {
    float count;
    float origin;
    float first;  /* of x - origin */
    float second; /* of (x - origin)^2 */
} shifted_moments;

INLINE shifted_moments empty_shifted(float origin) {
    const shifted_moments result = {0.0f, origin, 0.0f, 0.0f};
    return result;
}

/* Sums lose digits as values stray from the origin: recentre after a few dozen at most. */
INLINE shifted_moments add_value(shifted_moments to, float value) {
    const float deviation = value - to.origin;
    const shifted_moments result = {to.count + 1.0f, to.origin, to.first + deviation,
                                    fma(deviation, deviation, to.second)};
    return result;
}

INLINE shifted_moments move_origin(shifted_moments from, float origin) {
    const float step = from.origin - origin;
    const float first = fma(from.count, step, from.first);
    const shifted_moments result = {from.count, origin, first,
                                    fma(step, from.first + first, from.second)};
    return result;
}

/* Any origin near the mean will do, so the division may be rough. */
INLINE shifted_moments recentre(shifted_moments from) {
    return move_origin(from, fma(from.first, native_recip(fmax(from.count, 1.0f)), from.origin));
}

/* About the origin of `to`, which must be near the mean of a fair share of all that is added. */
INLINE shifted_moments add_shifted(shifted_moments to, shifted_moments part) {
    part = move_origin(part, to.origin);
    const shifted_moments both = {to.count + part.count, to.origin, to.first + part.first,
                                  to.second + part.second};
    return both;
}

/* Either side may be empty. The larger one lends its origin, so that little cancels. */
INLINE shifted_moments merge_shifted(shifted_moments a, shifted_moments b) {
    const float origin = a.count < b.count ? b.origin : a.origin;
    return recentre(add_shifted(move_origin(a, origin), b));
}

INLINE shifted_moments merge_value(shifted_moments to, float value) {
    return merge_shifted(to, add_value(empty_shifted(value), value));
}

#endif
