/* All of this may run in a signal handler. */
#include "faults.h"

#include "pools.h"
#include "report.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* The honey-patch library may want to know which request did it. */
extern void hf_on_heap_fault(uint64_t context, bool write, bool survives) __attribute__((weak));

static void tell_library(context_t context, bool write, bool survives)
{
    if (hf_on_heap_fault)
        hf_on_heap_fault(hf_heap_records[context].id, write, survives);
}

/* Keeps other threads from changing the heap, unless this thread was stopped while it held the lock. */
static bool hold_heap(void)
{
    for (int tries = 0; tries < 1000; tries++, sched_yield())
        if (pthread_mutex_trylock(&layer.lock) == 0)
            return true;
    return false;
}

/* An overflow breaks each canary on its way, so the lowest is that of its buffer. */
static void keep_lowest_broken(const struct buffer *buffer, void *state)
{
    struct buffer *lowest = state;
    if (buffer->broken && (!lowest->broken || buffer->end < lowest->end))
        *lowest = *buffer;
}

static struct buffer find_broken(void)
{
    struct buffer lowest = {0};
    bool held = hold_heap();
    for (size_t cell = 0; cell < arena.cells; cell++)
        visit_span(&arena.spans[cell], keep_lowest_broken, &lowest);
    visit_pools(keep_lowest_broken, &lowest);
    if (held)
        pthread_mutex_unlock(&layer.lock);
    return lowest;
}

/* A survivor asks for each size of padding once. */
static void blame(context_t context, struct finding finding)
{
    struct context_record *record = &hf_heap_records[context];
    uint8_t verdict = verdict_for(finding.padding);
    if (finding.survived && (verdict <= record->reported || verdict <= contexts[context].verdict))
        return;
    finding.certain = true;
    finding.contexts = &context;
    finding.count = context != NO_CONTEXT;
    if (send_report(&finding))
        record->reported = verdict;
}

static bool blame_broken_canary(enum finder found_by, uintptr_t instruction)
{
    struct buffer broken = find_broken();
    if (broken.broken) {
        blame(broken.context, (struct finding){.write = true, .found_by = found_by, .padding = PAGE, .instruction = instruction});
        tell_library(broken.context, true, false);
    }
    return broken.broken;
}

static _Noreturn void stop(const char *message, size_t size)
{
    ssize_t written = write(STDERR_FILENO, message, size);
    (void)written;
    abort();
}

void on_broken_canary(context_t context, bool harmless)
{
    static const char message[] = "honeyfarm heap guard: a buffer has overflowed\n";
    if (!harmless || layer.strict) {
        blame_broken_canary(BY_CANARY, 0);
        stop(message, sizeof message - 1);
    }
    blame(context, (struct finding){.write = true, .found_by = BY_CANARY, .survived = true, .padding = PAGE});
    tell_library(context, true, true);
}

void on_bad_pointer(void)
{
    static const char message[] = "honeyfarm heap guard: a pointer was freed twice, or is damaged\n";
    blame_broken_canary(BY_CANARY, 0);
    stop(message, sizeof message - 1);
}

struct lineup {
    const struct span *span;
    size_t count;
    context_t suspects[SUSPECTS_MAX];
};

static void line_up(const struct buffer *buffer, void *state)
{
    struct lineup *lineup = state;
    if (buffer->end < start_of(lineup->span) || buffer->end > lineup->span->end || buffer->context == NO_CONTEXT)
        return;
    for (size_t i = 0; i < lineup->count; i++)
        if (hf_heap_records[lineup->suspects[i]].id == hf_heap_records[buffer->context].id)
            return;
    if (lineup->count < SUSPECTS_MAX)
        lineup->suspects[lineup->count++] = buffer->context;
}

/* Nothing but zeros lies between a single buffer and its gap, so more zeros make the access harmless. */
static bool pad_in_place(struct span *span, size_t reach, bool write, uintptr_t instruction)
{
    size_t needed = padding_of(verdict_for(reach)), given = padding_of(span->verdict);
    bool is_first = !span->opened, fits = reach <= needed && needed <= layer.max_padding;
    bool survived = fits && open_gap(span, needed > given ? needed : given, write);
    blame(span->context, (struct finding){.write = write, .survived = survived, .instruction = instruction,
                                          .padding = fits ? needed : layer.max_padding});
    if (is_first || !survived)
        tell_library(span->context, write, survived);
    return survived;
}

bool on_fault(const char *address, bool write, uintptr_t instruction)
{
    struct span *span = in_arena(address) ? span_at(address) : NULL;
    if (!span || span->use == UNUSED || address < span->end || address >= span->end + GAP) {
        blame_broken_canary(BY_CANARY, 0);
        return false;
    }
    struct lineup lineup = {.span = span};
    /* A small buffer that is patched or was padded already is no pool's block, and the search is long. */
    if (span->use == RUN || !(span->opened || (span->patched && span->size < 128)))
        visit_pools(line_up, &lineup);
    if (span->use == SINGLE && lineup.count == 0)
        return pad_in_place(span, (size_t)(address - span->end) + 1, write, instruction);

    /* Other buffers lay in the way. They have been overwritten, or would be sent to the attacker. */
    if (write && blame_broken_canary(BY_GUARD_PAGE, instruction))
        return false;
    visit_span(span, line_up, &lineup);
    send_report(&(struct finding){.write = write, .instruction = instruction, .contexts = lineup.suspects, .count = lineup.count});
    tell_library(NO_CONTEXT, write, false);
    return false;
}
