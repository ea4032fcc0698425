/*
 * A stack is unwound once. After that its call site and depth find the entry, and comparing the return
 * addresses where they lay then proves that it is the same context.
 */
#include "context.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <string.h>
#include <sys/random.h>
#include <unwind.h>

enum {
    BUCKET_BITS = 12,
    /* A frame of varying size would lengthen a chain without end. */
    CHAIN_MAX = 256,
    /* Each takes a page, so long-lived buffers would otherwise multiply the heap. */
    LIVE_SAMPLES_MAX = 8,
};

struct context *contexts;
struct context_record *hf_heap_records;
static context_t *buckets;
/* Entries below the first in use are kept only for the buffers that name them. */
static size_t first_in_use = NO_CONTEXT + 1, count = NO_CONTEXT + 1;
static __thread context_t latest;
static uint64_t seed;
static __thread uint64_t dice;

bool open_contexts(void)
{
    return (contexts = reserve_table(CONTEXTS_MAX * sizeof *contexts))
        && (hf_heap_records = reserve_table((CONTEXTS_MAX + 1) * sizeof *hf_heap_records))
        && (buckets = reserve_table(sizeof *buckets << BUCKET_BITS));
}

static void read_build(const Elf64_Ehdr *header, struct code_object *object)
{
    const Elf64_Phdr *segments = (const void *)((const char *)header + header->e_phoff);
    for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum; segment++) {
        const char *at = (const char *)(object->base + segment->p_vaddr), *end = at + segment->p_memsz;
        while (segment->p_type == PT_NOTE && at + sizeof(Elf64_Nhdr) <= end) {
            const Elf64_Nhdr *note = (const void *)at;
            const char *name = at + sizeof *note, *value = name + round_up(note->n_namesz, 4);
            if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && memcmp(name, "GNU", 4) == 0)
                memcpy(object->build, value, note->n_descsz < sizeof object->build ? note->n_descsz : sizeof object->build);
            at = value + round_up(note->n_descsz, 4);
        }
    }
}

bool find_code(uintptr_t address, struct code_object *object)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found))
        return false;
    *object = (struct code_object){.path = found.dlfo_link_map->l_name, .base = found.dlfo_link_map->l_addr};
    if (memcmp(found.dlfo_map_start, ELFMAG, SELFMAG) == 0)
        read_build(found.dlfo_map_start, object);
    return true;
}

/* FNV-1a. */
static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
    return hash;
}

static uint64_t identify(const struct context *context)
{
    uint64_t id = 0xcbf29ce484222325;
    struct code_object object;
    for (int i = 0; i < CONTEXT_DEPTH && (i == 0 || context->offsets[i - 1]) && find_code(context->returns[i], &object); i++) {
        uint64_t offset = context->returns[i] - object.base;
        id = mix(mix(id, object.build, sizeof object.build), &offset, sizeof offset);
    }
    return id ? id : 1;
}

static void judge(context_t context)
{
    const struct patch *patch = patch_for(hf_heap_records[context].id);
    contexts[context].verdict = patch ? verdict_for(patch->padding) : INNOCENT;
    hf_heap_records[context].reported = INNOCENT;
}

void judge_contexts(void)
{
    for (size_t context = NO_CONTEXT + 1; context < count; context++)
        judge((context_t)context);
}

struct unwinding {
    const uintptr_t *site;
    struct context *context;
    int found;
};

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *frame, void *argument)
{
    struct unwinding *unwinding = argument;
    const uintptr_t *slot = (const uintptr_t *)_Unwind_GetCFA(frame) - 1;
    if (slot <= unwinding->site)
        return _URC_NO_REASON;
    if (!_Unwind_GetIP(frame) || slot - unwinding->site > UINT16_MAX || *slot != _Unwind_GetIP(frame))
        return _URC_END_OF_STACK;
    unwinding->context->offsets[unwinding->found - 1] = (uint16_t)(slot - unwinding->site);
    unwinding->context->returns[unwinding->found++] = *slot;
    return unwinding->found < CONTEXT_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static COLD context_t learn(const uintptr_t *site, uint16_t depth, context_t *bucket)
{
    struct context fresh = {.depth = depth};
    for (int i = 0; i < CONTEXT_DEPTH; i++)
        fresh.returns[i] = *site;
    _Unwind_Backtrace(note_frame, &(struct unwinding){site, &fresh, 1});
    uint64_t id = identify(&fresh);

    lock();
    size_t length = 0;
    context_t context = NO_CONTEXT;
    for (context_t other = *bucket; other; other = contexts[other].next, length++)
        if (hf_heap_records[other].id == id)
            context = other;
    if (count < CONTEXTS_MAX && (length < CHAIN_MAX || !context)) {
        context = (context_t)count;
        fresh.next = *bucket;
        contexts[context] = fresh;
        hf_heap_records[context].id = id;
        judge(context);
        __atomic_store_n(&count, count + 1, __ATOMIC_RELEASE);
        __atomic_store_n(bucket, context, __ATOMIC_RELEASE);
    }
    unlock();
    return context;
}

/* In order, since each address that matches vouches for the place of the next. */
static inline bool matches(const struct context *context, const uintptr_t *site, uint16_t depth)
{
    if (context->returns[0] != *site || context->depth != depth)
        return false;
#pragma GCC unroll 8
    for (int i = 1; i < CONTEXT_DEPTH; i++)
        if (site[context->offsets[i - 1]] != context->returns[i])
            return false;
    return true;
}

static __attribute__((noinline)) context_t look_up(const uintptr_t *site, uint16_t depth)
{
    context_t *bucket = &buckets[(*site + ((uint64_t)depth << 20)) * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
    for (context_t at = __atomic_load_n(bucket, __ATOMIC_ACQUIRE); likely(at); at = contexts[at].next)
        if (matches(&contexts[at], site, depth))
            return at;
    return learn(site, depth, bucket);
}

__attribute__((always_inline)) inline context_t context_at(const uintptr_t *site)
{
    /* A thread's own data lies at the top of its stack, so all threads but the first share entries. */
    uint16_t depth = (uint16_t)(((uintptr_t)__builtin_thread_pointer() - (uintptr_t)site) / 16);
    /* Each request allocates much as the first did, and entries are in that order. */
    size_t guess = latest + 1u;
    bool is_right = guess >= first_in_use && guess < __atomic_load_n(&count, __ATOMIC_ACQUIRE) && matches(&contexts[guess], site, depth);
    latest = likely(is_right) ? (context_t)guess : look_up(site, depth);
    __builtin_prefetch(&contexts[latest + 1]);
    return latest;
}

void forget_call_sites(void)
{
    lock();
    first_in_use = count;
    for (size_t i = 0; i < (size_t)1 << BUCKET_BITS; i++)
        __atomic_store_n(&buckets[i], NO_CONTEXT, __ATOMIC_RELAXED);
    unlock();
}

void reseed_sampling(void)
{
    if (getrandom(&seed, sizeof seed, GRND_INSECURE) != sizeof seed)
        seed += layer.secret;
}

__attribute__((always_inline)) inline bool is_singled_out(context_t context)
{
    if (contexts[context].verdict != INNOCENT)
        return true;
    dice = dice * 6364136223846793005 + ((seed ^ (uintptr_t)&dice) | 1);
    if (likely(dice >> 32 >= layer.share))
        return false;
    hf_heap_records[context].samples++;
    return hf_heap_records[context].live_samples < LIVE_SAMPLES_MAX || layer.samples_all;
}
