/* The state of the heap guard in one process. docs/heap-guard.md describes the whole. */
#ifndef HF_HEAP_LAYER_H
#define HF_HEAP_LAYER_H

#include "shared.h"

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/single_threaded.h>

#define EXPORT __attribute__((visibility("default")))
#define COLD __attribute__((cold, noinline))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define PAGE ((size_t)4096)
#define PADDING_MAX (64 * PAGE)

struct layer {
    /* NULL while the layer sleeps. */
    const volatile struct policy *policy;
    uint32_t generation;
    bool enabled, samples_all;
    /* Any overflow ends the process, and the agent is not told. */
    bool strict;
    /* Of 2^32. */
    uint32_t share;
    uint32_t max_padding;
    uint64_t secret;
    pthread_mutex_t lock;
};

extern struct layer layer;

/* Zeroed memory for the layer's own tables, with a guard page before it. NULL on failure. */
void *reserve_table(size_t size);
void wake(void);
/* Wakes the layer with a policy of its own: every buffer lies alone, and nothing is absorbed. */
EXPORT void hf_heap_be_strict(void);
bool follow_policy(void);
/* The path of one of the agent's files. */
void path_of(const char *name, char *path, size_t size);
/* The patch for a context, or NULL. */
const struct patch *patch_for(uint64_t context);

/* Whether new buffers are guarded. Those that exist stay the layer's either way. */
static inline bool guarding(void)
{
    if (!layer.policy)
        return false;
    return likely(layer.policy->generation == layer.generation) ? layer.enabled : follow_policy();
}

static inline void lock(void)
{
    if (!__libc_single_threaded)
        pthread_mutex_lock(&layer.lock);
}

static inline void unlock(void)
{
    if (!__libc_single_threaded)
        pthread_mutex_unlock(&layer.lock);
}

static inline size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) & -unit;
}

#endif
