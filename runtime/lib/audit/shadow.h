/*
 * The audit's runtime: libhfaudit.so, which every audit build links first. It is not instrumented.
 * It stands in front of the C library, OpenSSL and nghttp2, and keeps labels true to what those do.
 */
#ifndef HF_AUDIT_SHADOW_H
#define HF_AUDIT_SHADOW_H

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The runner's memory.py, stage.py and clients.py know the numbers and paths below. */
typedef uint8_t label;
enum { ATTACKER = 1, CLIENT = 2, OPERATOR = 4 };

#define AUDIT_DIR "/run/honeyfarm-audit"
#define ATTACKER_ADDRESS 0x7f000042

/* In a range that DataFlowSanitizer leaves unused, and so out of the redactor's and the scan's sight. */
#define ALLOCATIONS_AT 0x400000000000
#define VALUES_AT 0x410000000000

/* DataFlowSanitizer's layout on amd64: a program's memory lies in these ranges, with one label a byte. */
static const struct {
    uintptr_t start, end;
} program_ranges[] = {{0, 0x010000000000}, {0x510000000000, 0x600000000000}, {0x740000000000, 0x800000000000}};

#define PROGRAM_RANGES (sizeof program_ranges / sizeof *program_ranges)

static inline label *labels_of(const void *address)
{
    return (label *)((uintptr_t)address ^ 0x500000000000);
}

static inline bool is_program_memory(uintptr_t address)
{
    for (size_t i = 0; i < PROGRAM_RANGES; i++)
        if (program_ranges[i].start <= address && address < program_ranges[i].end)
            return true;
    return false;
}

static inline void add_labels(const void *address, size_t size, label added)
{
    for (size_t at = 0; added && at < size; at++)
        labels_of(address)[at] |= added;
}

/* The definition that ours stands in front of. */
#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

void set_labels(const void *address, size_t size, label value);

/* It unwinds no stack, and so is safe in the middle of a rewind. */
void log_mapping(const void *pages, size_t size, void *caller);

bool hf_audit_labels_differ(const void *one, const void *other, size_t size);

/* Allocations from now on are not start-up memory. */
void end_start_up(void);

#endif
