/* The small kernels that every variant shares. They take types as arguments, so that one program
 * serves all. */
#include "conv/align.h"
#include "conv/merge.h"
#include "conv/pack.h"
