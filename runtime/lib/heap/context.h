/* Calling contexts: the innermost return addresses of an allocation, and what is to be done about each. */
#ifndef HF_HEAP_CONTEXT_H
#define HF_HEAP_CONTEXT_H

#include "layer.h"

/* Where the calling function's return address lies. */
#define CALL_SITE ((const uintptr_t *)__builtin_dwarf_cfa() - 1)

/* A place in the tables below. */
typedef uint16_t context_t;

enum { NO_CONTEXT, CONTEXTS_MAX = 0xfff0 };

/* A verdict above SUSPECT is a patch, with PAGE << (verdict - PATCHED) bytes of padding. */
enum verdict { INNOCENT, SUSPECT, PATCHED };

/* All that an ordinary allocation reads, in one cache line. */
struct context {
    _Alignas(64) uintptr_t returns[CONTEXT_DEPTH];
    /* How many words above the first each further return address lies. 0 past the end of the stack. */
    uint16_t offsets[CONTEXT_DEPTH - 1];
    uint16_t depth;
    context_t next;
    uint8_t verdict;
};

struct context_record {
    /* The same in each process of one build. */
    uint64_t id;
    uint32_t samples;
    uint16_t live_samples;
    /* The highest verdict that the agent has been asked for under this policy. */
    uint8_t reported;
};

extern struct context *contexts;
/* Exported for molecule/bench, which picks contexts to patch. An id of 0 ends it. */
EXPORT extern struct context_record *hf_heap_records;

struct code_object {
    const char *path;
    uintptr_t base;
    uint8_t build[20];
};

bool open_contexts(void);
context_t context_at(const uintptr_t *site);
/* Applies the policy to each context. The caller holds the lock. */
void judge_contexts(void);
/* Code was unloaded, so a return address may come to mean something else. */
void forget_call_sites(void);
bool find_code(uintptr_t address, struct code_object *object);

void reseed_sampling(void);
/* Whether the next buffer of this context is to lie alone, before a guard page. */
bool is_singled_out(context_t context);

static inline size_t padding_of(uint8_t verdict)
{
    return verdict < PATCHED ? 0 : PAGE << (verdict - PATCHED);
}

/* The least verdict that gives this much padding. */
static inline uint8_t verdict_for(size_t padding)
{
    uint8_t verdict = SUSPECT;
    while (padding_of(verdict) < padding && padding_of(verdict) < PADDING_MAX)
        verdict++;
    return verdict;
}

#endif
