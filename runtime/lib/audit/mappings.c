/*
 * Labels follow what the kernel does to pages. A rewind is made of these calls and of memcpy, so
 * a label goes away only when its byte does. The labels' own pages are out of every call's reach.
 */
#include "shadow.h"

#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096 };

static size_t whole_pages(size_t size)
{
    return (size + PAGE - 1) & -(size_t)PAGE;
}

void set_labels(const void *address, size_t size, label value)
{
    memset(labels_of(address), value, size);
}

bool hf_audit_labels_differ(const void *one, const void *other, size_t size)
{
    return memcmp(labels_of(one), labels_of(other), size) != 0;
}

static void drop_labels(const void *pages, size_t size)
{
    syscall(SYS_madvise, labels_of(pages), size, MADV_DONTNEED);
}

static int on_program_memory(long call, void *address, size_t size, int advice, bool empties)
{
    int result = 0;
    for (size_t i = 0; i < PROGRAM_RANGES; i++) {
        uintptr_t start = (uintptr_t)address, end = start + size;
        start = start > program_ranges[i].start ? start : program_ranges[i].start;
        end = end < program_ranges[i].end ? end : program_ranges[i].end;
        if (start >= end)
            continue;
        if (syscall(call, start, end - start, advice))
            result = -1;
        else if (empties)
            drop_labels((void *)start, end - start);
    }
    return result;
}

int munmap(void *address, size_t size)
{
    return on_program_memory(SYS_munmap, address, size, 0, true);
}

/* MADV_DONTNEED empties only private memory, so labels go only from the pages that now read as zeros. */
int madvise(void *address, size_t size, int advice)
{
    static const char zeros[PAGE];
    int result = on_program_memory(SYS_madvise, address, size, advice, false);
    if (result == 0 && advice == MADV_DONTNEED)
        for (const char *page = address; page < (char *)address + size; page += PAGE)
            if (memcmp(labels_of(page), zeros, PAGE) != 0 && memcmp(page, zeros, PAGE) == 0)
                drop_labels(page, PAGE);
    return result;
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *pages = (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
    if (pages != MAP_FAILED) {
        drop_labels(pages, size);
        log_mapping(pages, size, __builtin_return_address(0));
    }
    return pages;
}

void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));

void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);

    char *moved = (char *)syscall(SYS_mremap, old, old_size, size, flags, wanted);
    size_t kept = whole_pages(old_size < size ? old_size : size);
    if (moved == MAP_FAILED)
        return moved;
    if (moved != old) {
        memcpy(labels_of(moved), labels_of(old), kept);
        drop_labels(old, old_size);
    }
    drop_labels(moved + kept, whole_pages(size) - kept);
    return moved;
}
