/*
 * A log of who allocated what, which the runner reads from the clone. A new block keeps the labels
 * of the bytes that it still holds. Functions named __dfsw_* are DataFlowSanitizer's way to wrap a
 * call from instrumented code: they get each argument's label, and then a place for the result's.
 */
#include "shadow.h"

#include <execinfo.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ALLOCATIONS_MAX = 1 << 24, CALLERS = 4 };

static struct log {
    /* How many there are, and how many of those came before the first client. */
    uint64_t count, at_start_up;
    struct allocation {
        const void *block;
        size_t size;
        void *callers[CALLERS];
    } allocations[ALLOCATIONS_MAX];
} *const allocation_log = (struct log *)ALLOCATIONS_AT;

static bool is_open;

__attribute__((constructor)) static void open_log(void)
{
    /* The first backtrace loads the unwinder. */
    backtrace(&(void *){NULL}, 1);
    is_open = syscall(SYS_mmap, allocation_log, sizeof *allocation_log, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0L) == ALLOCATIONS_AT;
}

static void record(const void *block, size_t size, void *const callers[CALLERS])
{
    uint64_t at = is_open && block ? __atomic_fetch_add(&allocation_log->count, 1, __ATOMIC_RELAXED) : ALLOCATIONS_MAX;
    if (at < ALLOCATIONS_MAX) {
        allocation_log->allocations[at] = (struct allocation){.block = block, .size = size};
        memcpy(allocation_log->allocations[at].callers, callers, CALLERS * sizeof *callers);
    }
}

void log_mapping(const void *pages, size_t size, void *caller)
{
    record(pages, size, (void *[CALLERS]){caller});
}

__attribute__((noinline)) static void log_allocation(const void *block, size_t size)
{
    enum { OURS = 2 };
    void *frames[OURS + CALLERS] = {0};
    backtrace(frames, OURS + CALLERS);
    record(block, size, frames + OURS);
}

void end_start_up(void)
{
    if (!allocation_log->at_start_up)
        allocation_log->at_start_up = allocation_log->count;
}

/* The compiler puts this after each call of an annotated allocator. */
void hf_audit_allocated(const void *block, size_t size)
{
    log_allocation(block, size);
}

void *__dfsw_malloc(size_t size, label, label *result)
{
    void *block = malloc(size);
    log_allocation(block, size);
    *result = 0;
    return block;
}

void *__dfsw_calloc(size_t count, size_t size, label, label, label *result)
{
    void *block = calloc(count, size);
    if (block)
        set_labels(block, count * size, 0);
    log_allocation(block, count * size);
    *result = 0;
    return block;
}

int __dfsw_posix_memalign(void **block, size_t alignment, size_t size, label, label, label, label *result)
{
    int error = posix_memalign(block, alignment, size);
    set_labels(block, sizeof *block, 0);
    log_allocation(error ? NULL : *block, size);
    *result = 0;
    return error;
}

extern void *__libc_realloc(void *block, size_t size);

/* The library's realloc() ends here once the server serves. */
void *__dfsw___libc_realloc(void *old, size_t size, label, label, label *result)
{
    const label *labels = labels_of(old);
    size_t held = malloc_usable_size(old);
    void *block = __libc_realloc(old, size);
    if (block)
        memmove(labels_of(block), labels, held < size ? held : size);
    log_allocation(block, size);
    *result = 0;
    return block;
}
