#include "pools.h"

#include "canary.h"
#include "faults.h"

#include <stdlib.h>

enum { ENTRIES = 13, LEDGERS_MAX = 1 << 22, POOL_ALIGNMENT = 8 };

/* An entry is a context above an address: that of a canary, or with this bit that of a single buffer. */
#define IS_SINGLE ((uint64_t)1 << 47)

/* One sheet. The pool points at the newest. */
struct ledger {
    /* NULL once the pool's memory may be gone. */
    struct ledger **owner;
    struct ledger *older;
    uint32_t count, singles;
    uint64_t entries[ENTRIES];
};

static struct ledger *sheets, *spare;
static size_t made;

bool open_ledgers(void)
{
    return (sheets = reserve_table(LEDGERS_MAX * sizeof *sheets));
}

static inline char *address_in(uint64_t entry)
{
    return (char *)(entry & (IS_SINGLE - 1));
}

static inline context_t context_in(uint64_t entry)
{
    return (context_t)(entry >> 48);
}

/* The pool's pointer lies in the heap, where an overflow can reach it. */
static inline struct ledger *sheet_of(struct ledger **ledger)
{
    struct ledger *sheet = *ledger;
    if (unlikely(sheet && ((uintptr_t)sheet - (uintptr_t)sheets >= made * sizeof *sheet
                           || (uintptr_t)sheet % sizeof *sheet || sheet->owner != ledger)))
        on_bad_pointer();
    return sheet;
}

static struct ledger *add_sheet(struct ledger **ledger)
{
    lock();
    struct ledger *sheet = spare;
    if (sheet)
        spare = sheet->older;
    else if (made < LEDGERS_MAX)
        sheet = &sheets[made++];
    if (sheet) {
        sheet->count = sheet->singles = 0;
        sheet->older = *ledger;
        sheet->owner = ledger;
        *ledger = sheet;
    }
    unlock();
    return sheet;
}

static inline void enter(struct ledger *sheet, uint64_t address, context_t context)
{
    sheet->entries[sheet->count] = (uint64_t)context << 48 | address;
    __atomic_store_n(&sheet->count, sheet->count + 1, __ATOMIC_RELEASE);
}

/* An attacker who uses up the spans must not get round a patch. */
static inline void *allocate_apart(size_t size, context_t context)
{
    void *buffer = allocate_single(size, POOL_ALIGNMENT, 0, context, true);
    size_t padding = padding_of(contexts[context].verdict);
    return likely(buffer || !padding) ? buffer : calloc(1, size + padding);
}

static inline void release_apart(void *buffer)
{
    if (likely(in_arena(buffer)))
        release(buffer);
    else
        free(buffer);
}

__attribute__((always_inline)) inline void *carve_guarded(void *pool, size_t size, struct ledger **ledger, carver *carve,
                                                          const uintptr_t *site)
{
    if (!guarding() || size > SPAN_SIZE_MAX)
        return carve(pool, size);
    context_t context = context_at(site);
    char *buffer = is_singled_out(context) ? allocate_apart(size, context) : NULL;
    bool alone = buffer;
    if (!alone && !(buffer = carve(pool, size + CANARY_SIZE)))
        return NULL;

    struct ledger *sheet = sheet_of(ledger);
    if (unlikely(!sheet || sheet->count == ENTRIES) && !(sheet = add_sheet(ledger))) {
        if (!alone)
            return buffer;
        release_apart(buffer);
        return carve(pool, size);
    }
    if (alone) {
        sheet->singles++;
        enter(sheet, (uintptr_t)buffer | IS_SINGLE, context);
    } else {
        set_canary(buffer + size, CANARY_SIZE);
        enter(sheet, (uintptr_t)buffer + size, context);
    }
    return buffer;
}

static inline bool is_broken(uint64_t entry)
{
    return !(entry & IS_SINGLE) && !has_canary(address_in(entry), CANARY_SIZE);
}

struct ledger *close_ledger(struct ledger **ledger, struct ledger *closed)
{
    struct ledger *newest = sheet_of(ledger);
    for (const struct ledger *sheet = newest; sheet; sheet = sheet->older)
        for (const uint64_t *entry = sheet->entries; entry < sheet->entries + sheet->count; entry++)
            if (unlikely(is_broken(*entry))) {
                on_broken_canary(context_in(*entry), canary_held(address_in(*entry)));
                set_canary(address_in(*entry), CANARY_SIZE);
            }
    for (struct ledger *sheet = newest, *older; sheet; sheet = older) {
        older = sheet->older;
        sheet->owner = NULL;
        sheet->older = closed;
        closed = sheet;
    }
    *ledger = NULL;
    return closed;
}

void drop_ledgers(struct ledger *closed)
{
    struct ledger *last = NULL;
    for (struct ledger *sheet = closed; sheet; last = sheet, sheet = sheet->older)
        for (const uint64_t *entry = sheet->entries; sheet->singles; entry++)
            if (*entry & IS_SINGLE) {
                release_apart(address_in(*entry));
                sheet->singles--;
            }
    if (!last)
        return;
    lock();
    last->older = spare;
    spare = closed;
    unlock();
}

void visit_pools(visitor *visit, void *state)
{
    for (const struct ledger *sheet = sheets; sheet < sheets + made; sheet++)
        for (size_t i = 0; sheet->owner && i < sheet->count; i++) {
            uint64_t entry = sheet->entries[i];
            if (!(entry & IS_SINGLE))
                visit(&(struct buffer){address_in(entry), address_in(entry), context_in(entry), is_broken(entry)}, state);
        }
}

void *hf_heap_carve(void *pool, size_t size, struct ledger **ledger, carver *carve)
{
    return carve_guarded(pool, size, ledger, carve, CALL_SITE);
}

void hf_heap_empty(struct ledger **ledger)
{
    drop_ledgers(close_ledger(ledger, NULL));
}
