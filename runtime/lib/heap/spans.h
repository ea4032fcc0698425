/*
 * A span is some pages of memory, and after them a gap that faults. The gap is wide, so that a copy
 * which starts at its far end still lands there, and so that padding can be opened in place.
 */
#ifndef HF_HEAP_SPANS_H
#define HF_HEAP_SPANS_H

#include "context.h"

#define GAP (PADDING_MAX + PAGE)
/* An odd number of pages, which spreads spans over the processor's caches. */
#define CELL (81 * PAGE)
#define CELLS ((size_t)1 << 17)
#define SPAN_SIZE_MAX ((size_t)64 << 20)

enum use { UNUSED, RUN, SINGLE };

struct span {
    _Alignas(64) char *end;
    /* In a list of unused spans, or of runs with room. */
    struct span *next;
    union {
        /* One buffer, which ends as near the gap as it can. */
        struct {
            char *buffer;
            uint32_t size;
            /* How much of the gap faults have opened. */
            uint32_t opened;
            context_t context;
            bool sampled, patched;
        };
        /* Chunks of one size. */
        struct {
            struct span *previous;
            uint32_t reciprocal;
            uint16_t chunk_size, first_at, capacity, carved, live, first_free;
            uint8_t class;
        };
    };
    uint32_t pages;
    /* For the later cells of a span, how many cells back its first lies. */
    uint16_t back;
    uint8_t use;
    /* The gap starts with padding_of(verdict) bytes that read as zeros. */
    uint8_t verdict;
    uint8_t size_class;
    bool resident;
};

struct arena {
    char *base;
    /* In bytes and in cells, as far as it has been given out. */
    size_t size, cells;
    /* One for each cell. */
    struct span *spans;
};

extern struct arena arena;

bool open_spans(void);
/* Both need the lock. Taking gives NULL at the limit. */
struct span *take_span(size_t size, uint8_t verdict);
void give_span(struct span *span);
/* Opens the start of a single buffer's gap, and closes it again. Neither needs the lock. */
bool open_gap(struct span *span, size_t size, bool writable);
void close_gap(struct span *span);

static inline bool in_arena(const void *address)
{
    return (uintptr_t)address - (uintptr_t)arena.base < arena.size;
}

static inline struct span *span_at(const void *address)
{
    struct span *span = &arena.spans[(size_t)((const char *)address - arena.base) / CELL];
    return unlikely(span->back) ? span - span->back : span;
}

static inline char *start_of(const struct span *span)
{
    return span->end - span->pages * PAGE;
}

/* Classes are exact up to 2 << bits, and then there are 1 << bits of them for each doubling. */
static inline unsigned class_of(size_t units, unsigned bits, size_t *rounded)
{
    unsigned shift = units <= 2u << bits ? 0 : 63 - (unsigned)__builtin_clzl(units - 1) - bits;
    size_t steps = ((units - 1) >> shift) + 1;
    *rounded = steps << shift;
    return (shift << bits) + (unsigned)steps - 1;
}

#endif
