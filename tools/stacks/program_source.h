#ifndef STACKS_PROGRAM_SOURCE_H
#define STACKS_PROGRAM_SOURCE_H

#include <CL/cl.h>
#include <stdbool.h>

/* Writes a program's source, as the driver was given it, to a file. */
bool save_program_source(cl_program program, const char *path);

#endif
