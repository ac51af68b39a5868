/* Mean and variance as sums about an origin that follows the mean.
 *
 * Merging is Chan's rule, but for one thing: what the origin cannot hold of the mean stays in the
 * first sum. So the mean has about twice the digits of a float, and a group whose deviation is far
 * below its mean still comes out right. */
#ifndef CL_GROUP_NORM_SUMS_H
#define CL_GROUP_NORM_SUMS_H

#include "common/kernel.h"

typedef struct sums {
    float count;
    float origin;
    float first;  /* of x - origin */
    float second; /* of (x - origin)^2 */
} sums;

INLINE sums empty_sums(float origin) {
    const sums result = {0.0f, origin, 0.0f, 0.0f};
    return result;
}

/* Sums lose digits as values stray from the origin: recentre after a few dozen at most. */
INLINE sums add_value(sums to, float value) {
    const float deviation = value - to.origin;
    const sums result = {to.count + 1.0f, to.origin, to.first + deviation,
                         fma(deviation, deviation, to.second)};
    return result;
}

INLINE sums move_origin(sums from, float origin) {
    const float step = from.origin - origin;
    const float first = fma(from.count, step, from.first);
    const sums result = {from.count, origin, first, fma(step, from.first + first, from.second)};
    return result;
}

/* Any origin near the mean will do, so the division may be rough. */
INLINE sums recentre(sums from) {
    return move_origin(from, fma(from.first, native_recip(fmax(from.count, 1.0f)), from.origin));
}

/* Either side may be empty. The larger one lends its origin, so that little cancels. */
INLINE sums merge_sums(sums a, sums b) {
    const float origin = a.count < b.count ? b.origin : a.origin;
    a = move_origin(a, origin);
    b = move_origin(b, origin);
    const sums both = {a.count + b.count, origin, a.first + b.first, a.second + b.second};
    return recentre(both);
}

INLINE sums merge_value(sums to, float value) {
    return merge_sums(to, add_value(empty_sums(value), value));
}

#endif
