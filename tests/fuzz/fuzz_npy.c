/* The .npy reader: a refusal has a message, and an accepted file is a whole tensor. */
#include "cli/npy/convert.h"
#include "cli/npy/npy.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FILE *stream = fmemopen((void *)data, size, "rb");
    if (stream == NULL) {
        return 0;
    }
    cli_set_error("%s", "");
    ref_tensor tensor;
    if (cli_npy_read_stream(stream, UINT64_MAX, &tensor) == CLI_OK) {
        uint64_t span = 0;
        fuzz_require(pentacl_tensor_desc_span(&tensor.desc, &span) == PENTACL_OK && span < size,
                     "the tensor is valid, and smaller than its file");
        fuzz_require(cli_convert("input", &tensor, PENTACL_F64, PENTACL_LAYOUT_CONTIGUOUS) ==
                             CLI_OK ||
                         span == 0,
                     "every element can be read");
        ref_tensor_destroy(&tensor);
    } else {
        fuzz_require(cli_last_error()[0] != '\0', "a refusal has a message");
        fuzz_require(tensor.data == NULL, "a refusal leaves no tensor");
    }
    fclose(stream);
    return 0;
}
