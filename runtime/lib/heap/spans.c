/* Spans are made once and then reused with their gaps in place, so a steady load makes no system call. */
#include "spans.h"

#include <errno.h>
#include <sys/mman.h>

/* Each is two or three mappings, of the 65,530 that Linux allows a process by default. */
#define SPANS_MAX 16384
/* Unused spans beyond this give their memory back. */
#define IDLE_MAX ((size_t)4 << 20)

enum { SIZE_CLASSES = 56, VERDICTS = PATCHED + 7 };

struct arena arena;
static struct span *unused[VERDICTS][SIZE_CLASSES];
static size_t made, idle;

bool open_spans(void)
{
    char *reserved = mmap(NULL, (CELLS + 1) * CELL, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED)
        return false;
    madvise(reserved, (CELLS + 1) * CELL, MADV_NOHUGEPAGE);
    arena.base = reserved + CELL;
    return (arena.spans = reserve_table(CELLS * sizeof *arena.spans));
}

static COLD struct span *make_span(size_t pages, uint8_t size_class, uint8_t verdict)
{
    size_t cells = (pages * PAGE + GAP + CELL - 1) / CELL;
    char *start = arena.base + arena.size, *end = start + pages * PAGE;
    int saved = errno;
    if (made == SPANS_MAX || cells > CELLS - arena.cells)
        return NULL;
    if (mprotect(start, pages * PAGE, PROT_READ | PROT_WRITE) || mprotect(end, padding_of(verdict), PROT_READ)) {
        mprotect(start, pages * PAGE, PROT_NONE);
        errno = saved;
        return NULL;
    }
    struct span *span = &arena.spans[arena.cells];
    *span = (struct span){.end = end, .pages = (uint32_t)pages, .size_class = size_class, .verdict = verdict};
    for (size_t i = 1; i < cells; i++)
        span[i].back = (uint16_t)i;
    made++;
    arena.cells += cells;
    arena.size += cells * CELL;
    return span;
}

struct span *take_span(size_t size, uint8_t verdict)
{
    size_t pages;
    unsigned size_class = class_of(size ? round_up(size, PAGE) / PAGE : 1, 2, &pages);
    struct span **list = &unused[verdict][size_class], *span = *list;
    if (unlikely(!span))
        return make_span(pages, (uint8_t)size_class, verdict);
    *list = span->next;
    idle -= span->resident ? pages * PAGE : 0;
    return span;
}

static COLD void discard(char *start, size_t size)
{
    int saved = errno;
    madvise(start, size, MADV_DONTNEED);
    errno = saved;
}

void give_span(struct span *span)
{
    struct span **list = &unused[span->verdict][span->size_class];
    size_t size = span->pages * PAGE;
    span->use = UNUSED;
    /* The first of a small class stays, or a load that follows a burst would discard it at each use. */
    span->resident = idle + size <= IDLE_MAX || (size <= PADDING_MAX && !(*list && (*list)->resident));
    if (likely(span->resident))
        idle += size;
    else
        discard(start_of(span), size);
    span->next = *list;
    *list = span;
}

bool open_gap(struct span *span, size_t size, bool writable)
{
    size_t from = writable ? 0 : span->opened;
    if (size > from && mprotect(span->end + from, size - from, writable ? PROT_READ | PROT_WRITE : PROT_READ))
        return false;
    if (size > span->opened)
        span->opened = (uint32_t)size;
    return true;
}

COLD void close_gap(struct span *span)
{
    size_t padding = padding_of(span->verdict);
    int saved = errno;
    discard(span->end, span->opened);
    mprotect(span->end, padding, PROT_READ);
    mprotect(span->end + padding, GAP - padding, PROT_NONE);
    span->opened = 0;
    errno = saved;
}
