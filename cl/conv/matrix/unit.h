/* The interface to a device's matrix instruction. One file implements it for each kind of unit.
 *
 * 32 work-items form a team; lane = 4 * quad + member. A depth step is 8 words: 16 values of f16 or
 * bf16, or 8 of TF32. All of a work-group make each call below together. `unit` is local memory of
 * the type matrix_unit, for an implementation that needs some.
 *
 * void matrix_multiply(unit, float *upper, float *lower, int stride, uint4 a, uint2 b)
 *     Adds A (16 rows by a step) times B (a step by 8 columns). A lane gives words `member` and
 *     `member + 4`: in a.x and a.z those of row `quad`, in a.y and a.w those of row `quad + 8`, in
 *     b those of column `quad`. It gets rows `quad` and `quad + 8`: those of column 2 * member at
 *     upper[0] and upper[stride], and those of the next column likewise in lower. It ignores the
 *     13 lowest bits of a TF32 word.
 * uint4 matrix_load(unit, __local const uint4 *row)
 *     Lanes 8i to 8i + 7 name eight rows. Word i of the result is word `member` of row `quad`.
 * float matrix_exchange(unit, float value, int lane)
 *     The value of another lane.
 * void copy_start(__local uint4 *to, int index, __global const uint4 *from, bool present)
 *     Copies to to[index] in the background, or writes zeros and reads nothing. A work-item calls
 *     it alone.
 * void copy_commit(void), copy_wait(void), copy_finish(void)
 *     Close a batch of copies; wait until at most COPIES_IN_FLIGHT batches are unfinished; or none.
 * MATRIX_ATTRIBUTES
 *     Goes before the kernel.
 * MATRIX_UNROLL
 *     Goes before a loop that holds these calls and indexes registers.
 */
#ifndef CL_CONV_MATRIX_UNIT_H
#define CL_CONV_MATRIX_UNIT_H

#include "common/floats.h"
#include "conv/indexing.h"

#define LANES 32

/* Half a TF32 unit added to the magnitude makes the instruction's truncation a rounding. Unlike an
 * integer addition, this keeps every NaN. */
INLINE uint matrix_operand(uint word) {
    const float binade = as_float(word & 0xff800000U);
    return INPUT_TYPE == TYPE_F32 ? as_uint(fma(binade, 0x1p-11f, as_float(word))) : word;
}

#if MATRIX_UNIT == 1
#include "conv/matrix/unit_ptx.h"
#else
#include "conv/matrix/unit_emulated.h"
#endif

#endif
