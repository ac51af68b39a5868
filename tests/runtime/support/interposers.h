/* The library's own calls to the C library pass through here, by the linker's --wrap. The driver's
 * do not. */
#ifndef TESTS_RUNTIME_SUPPORT_INTERPOSERS_H
#define TESTS_RUNTIME_SUPPORT_INTERPOSERS_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct host_heap {
    atomic_long allocations;
    atomic_long live_blocks;
    long failing_allocation; /* counted from 1; 0: none */
} host_heap;

typedef struct host_disk {
    bool is_read_only;
    bool is_limited;
    long bytes_left; /* if limited: after these, writes fail for lack of space */
    bool kills;      /* or the process is killed there, or else just before the rename */
} host_disk;

extern host_heap heap;
extern host_disk disk;

#endif
