#include "runtime/support/interposers.h"
#include "shim/shim.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/types.h>

host_heap heap;
host_disk disk;

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);
int __real_mkstemp(char *pattern);
ssize_t __real_write(int file, const void *data, size_t size);
int __real_rename(const char *from, const char *to);

static bool may_allocate(bool is_new_block) {
    if (tally(&heap.allocations, 1) == heap.failing_allocation) {
        return false;
    }
    tally(&heap.live_blocks, is_new_block);
    return true;
}

void *__wrap_malloc(size_t size) { return may_allocate(true) ? __real_malloc(size) : NULL; }

void *__wrap_calloc(size_t count, size_t size) {
    return may_allocate(true) ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *memory, size_t size) {
    return may_allocate(memory == NULL) ? __real_realloc(memory, size) : NULL;
}

void __wrap_free(void *memory) {
    tally(&heap.live_blocks, -(memory != NULL));
    __real_free(memory);
}

/* Permissions would not stop a test that runs as root. */
int __wrap_mkstemp(char *pattern) {
    if (disk.is_read_only) {
        errno = EROFS;
        return -1;
    }
    return __real_mkstemp(pattern);
}

static void die_if_asked(void) {
    if (disk.kills) {
        (void)raise(SIGKILL);
    }
}

ssize_t __wrap_write(int file, const void *data, size_t size) {
    if (!disk.is_limited) {
        return __real_write(file, data, size);
    }
    if (disk.bytes_left == 0) {
        die_if_asked();
        errno = ENOSPC;
        return -1;
    }
    const size_t allowed = size < (size_t)disk.bytes_left ? size : (size_t)disk.bytes_left;
    disk.bytes_left -= (long)allowed;
    return __real_write(file, data, allowed);
}

int __wrap_rename(const char *from, const char *to) {
    die_if_asked();
    return __real_rename(from, to);
}
