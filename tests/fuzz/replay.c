/* Feeds files to a fuzz target, in builds without libFuzzer. */
#include "fuzz/fuzz.h"

#include <string.h>

enum { MAX_INPUT_BYTES = 1 << 20 };

static void replay(const char *path) {
    static uint8_t bytes[MAX_INPUT_BYTES];
    FILE *file = fopen(path, "rb");
    fuzz_require(file != NULL, "the input opens");
    const size_t size = fread(bytes, 1, sizeof bytes, file);
    fuzz_require(feof(file) != 0, "the input is read to its end");
    fclose(file);

    /* A block of just this size lets a sanitizer see reads past its end. */
    uint8_t *input = malloc(size > 0 ? size : 1);
    fuzz_require(input != NULL, "there is memory for the input");
    LLVMFuzzerTestOneInput(memcpy(input, bytes, size), size);
    free(input);
}

int main(int argc, char **argv) {
    fuzz_require(argc > 1, "a target has a corpus");
    for (int i = 1; i < argc; i++) {
        puts(argv[i]);
        replay(argv[i]);
    }
    return 0;
}
