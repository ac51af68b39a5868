/* The header of a NumPy .npy file: a Python dictionary with the keys descr, fortran_order and
 * shape. */
#ifndef CLI_NPY_HEADER_H
#define CLI_NPY_HEADER_H

#include "cli/common/report.h"

#include <stdbool.h>
#include <stdio.h>

enum { CLI_NPY_MAX_HEADER_BYTES = 1 << 20 };

typedef struct cli_npy_header {
    pentacl_tensor_desc desc; /* its strides give C or Fortran order */
    uint64_t data_bytes;
    bool swapped; /* the byte order is not the host's */
} cli_npy_header;

/* Reads format versions 1 to 3, and leaves the stream at the first element. */
cli_status cli_npy_read_header(FILE *stream, cli_npy_header *header);
/* For a contiguous tensor of any type but bf16. The caller checks the stream for errors. */
void cli_npy_write_header(FILE *stream, const pentacl_tensor_desc *desc);

#endif
