#include "stacks/program_source.h"

#include <stdio.h>
#include <stdlib.h>

bool save_program_source(cl_program program, const char *path) {
    size_t size = 0;
    if (clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size) != CL_SUCCESS)
        return false;
    FILE *file = fopen(path, "w");
    if (!file)
        return false;
    char *source = malloc(size);
    const bool written =
        source && clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL) == CL_SUCCESS &&
        fputs(source, file) >= 0;
    free(source);
    return fclose(file) == 0 && written;
}
