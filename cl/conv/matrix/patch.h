/* The moments of a patch, the 2 rows by TILE_WIDTH sums of one channel that a quad holds, and their
 * parking in 16 bits.
 *
 * No sum lies further from its patch's mean than the root of the patch's squared deviations. That
 * root over 32767 is the step in which the distances are stored, so neither a large mean nor a
 * large range costs precision. */
#ifndef CL_CONV_MATRIX_PATCH_H
#define CL_CONV_MATRIX_PATCH_H

/* Each member of a quad keeps the running moments of every fourth channel. */
#define KEPT CEIL_DIV(LANE_CHANNELS, 4)

INLINE float *patch_sum(float *sums, int channel, int index) {
    return sum_at(sums, channel, index / RUN) + index % RUN;
}

INLINE float add_over_quad(__local matrix_unit *unit, float value) {
    const int lane = (int)get_local_id(0) % LANES;
    value += matrix_exchange(unit, value, lane ^ 1);
    return value + matrix_exchange(unit, value, lane ^ 2);
}

/* Gives the sums outside the plane a value that adds nothing to the next total. */
INLINE void fill_outside(float *sums, int2 inside, const float *neutral) {
    if (inside.x == TILE_WIDTH && inside.y == 2) {
        return;
    }
    const int columns = inside.x - (int)get_local_id(0) % 4 * RUN;
    UNROLL
    for (int index = 0; index < 2 * RUN; index++) {
        const bool outside = index % RUN >= columns || index / RUN >= inside.y;
        UNROLL
        for (int channel = 0; channel < LANE_CHANNELS; channel++) {
            float *sum = patch_sum(sums, channel, index);
            *sum = outside ? neutral[channel] : *sum;
        }
    }
}

/* Summing differences from the first value gives a constant patch its exact mean. */
INLINE void measure_patches(__local matrix_unit *unit, float *sums, int2 inside, float *means,
                            float *squares) {
    const float share = 1.0f / (float)max(inside.x * inside.y, 1);
    MATRIX_UNROLL
    for (int channel = 0; channel < LANE_CHANNELS; channel++) {
        means[channel] =
            matrix_exchange(unit, *patch_sum(sums, channel, 0), (int)get_local_id(0) & (LANES - 4));
    }
    fill_outside(sums, inside, means);
    MATRIX_UNROLL
    for (int channel = 0; channel < LANE_CHANNELS; channel++) {
        float excess = 0.0f;
        UNROLL
        for (int index = 0; index < 2 * RUN; index++) {
            excess += *patch_sum(sums, channel, index) - means[channel];
        }
        means[channel] = fma(add_over_quad(unit, excess), share, means[channel]);
    }
    fill_outside(sums, inside, means);
    MATRIX_UNROLL
    for (int channel = 0; channel < LANE_CHANNELS; channel++) {
        float total = 0.0f;
        UNROLL
        for (int index = 0; index < 2 * RUN; index++) {
            float *sum = patch_sum(sums, channel, index);
            const float deviation = *sum - means[channel];
            total = fma(deviation, deviation, total);
            *sum = TARGET_TYPE == TYPE_CENTRED ? deviation : *sum;
        }
        squares[channel] = add_over_quad(unit, total);
    }
}

/* The floor covers squares that underflow. */
INLINE float steps_per_unit(float squares) { return CENTRED_STEPS * rsqrt(squares + 1e-35f); }

INLINE void count_steps(float *sums, const float *squares) {
    UNROLL
    for (int channel = 0; channel < LANE_CHANNELS; channel++) {
        const float scale = steps_per_unit(squares[channel]);
        UNROLL
        for (int index = 0; index < 2 * RUN; index++) {
            float *sum = patch_sum(sums, channel, index);
            *sum = fma(*sum, scale, CENTRED_ZERO);
        }
    }
}

/* Masks, since a compiler turns selects into an index, and that moves the array out of registers.
 */
INLINE float kept_value(const float *values, int slot) {
    uint bits = 0;
    UNROLL
    for (uint member = 0; member < 4 && member < LANE_CHANNELS; member++) {
        bits |= as_uint(values[4 * slot + member]) & -(uint)(get_local_id(0) % 4 == member);
    }
    return as_float(bits);
}

/* The channel of a kept slot, from the lane's first; past all channels if this lane has none. */
INLINE int kept_channel(int slot) {
    const int channel = 4 * slot + (int)get_local_id(0) % 4;
    return channel < LANE_CHANNELS ? lane_channel(channel) : 1 << 30;
}

/* Adds the patch at `corner` to the running moments, and readies its sums for parking. */
INLINE void account_patches(__local matrix_unit *unit, float *sums, moments *running,
                            __global float2 *patches, sink_args args, int n, int c, int2 corner) {
    const int2 inside =
        clamp((int2)(args.width, args.height) - corner, (int2)0, (int2)(TILE_WIDTH, 2));
    float means[LANE_CHANNELS];
    float squares[LANE_CHANNELS];
    measure_patches(unit, sums, inside, means, squares);
    if (TARGET_TYPE == TYPE_CENTRED) {
        count_steps(sums, squares);
    }
    UNROLL
    for (int slot = 0; slot < KEPT; slot++) {
        const int channel = c + kept_channel(slot);
        if (inside.y > 0 && channel < args.channels) {
            const moments patch = make_moments((float)(inside.x * inside.y),
                                               kept_value(means, slot), kept_value(squares, slot));
            running[slot] = merge_moments(running[slot], patch);
            if (TARGET_TYPE == TYPE_CENTRED) {
                patches[element_at(args.patches, n, channel, corner.y / 2, corner.x / TILE_WIDTH)] =
                    (float2)(patch.mean, 1.0f / steps_per_unit(patch.squares));
            }
        }
    }
}

#endif
