#include "vault.h"

#include "startup.h"

#include <openssl/crypto.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Only address space is reserved. Sites with tens of thousands of certificates fit. */
#define RESERVED ((size_t)4 << 30)
#define GROWTH ((size_t)1 << 20)

/* A block takes 1 << order bytes, this header included. */
struct block {
    struct block *next_free;
    size_t order;
};

static char *base;
static size_t used, writable;
static struct block *free_blocks[33];
static bool sound;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

bool hf_vault_is_sound(void)
{
    return sound;
}

struct hf_range hf_vault_range(void)
{
    return (struct hf_range){(uintptr_t)base, (uintptr_t)base + RESERVED};
}

static struct block *carve(size_t size)
{
    if (!base || size > RESERVED - used)
        return NULL;
    if (used + size > writable) {
        size_t wanted = (used + size + GROWTH - 1) / GROWTH * GROWTH;
        if (mprotect(base + writable, wanted - writable, PROT_READ | PROT_WRITE))
            return NULL;
        writable = wanted;
    }
    used += size;
    return (struct block *)(base + used - size);
}

void *hf_vault_allocate(size_t size)
{
    if (size > RESERVED / 2)
        return NULL;
    size_t order = 5;
    while (((size_t)1 << order) < size + sizeof(struct block))
        order++;

    pthread_mutex_lock(&lock);
    struct block *block = free_blocks[order];
    if (block)
        free_blocks[order] = block->next_free;
    else
        block = carve((size_t)1 << order);
    pthread_mutex_unlock(&lock);

    if (!block)
        return NULL;
    block->order = order;
    return block + 1;
}

static size_t size_of(const void *data)
{
    return ((size_t)1 << ((const struct block *)data - 1)->order) - sizeof(struct block);
}

void hf_vault_release(void *data)
{
    /* A worker never allocates here again, and a write would only unshare the page. */
    if (!data || !hf_starting)
        return;
    struct block *block = (struct block *)data - 1;
    explicit_bzero(data, size_of(data));
    pthread_mutex_lock(&lock);
    block->next_free = free_blocks[block->order];
    free_blocks[block->order] = block;
    pthread_mutex_unlock(&lock);
}

static bool holds(const void *data)
{
    return (uintptr_t)data - (uintptr_t)base < RESERVED;
}

static void *openssl_malloc(size_t size, const char *file, int line)
{
    (void)file, (void)line;
    if (size == 0)
        return NULL;
    return hf_starting ? hf_vault_allocate(size) : malloc(size);
}

static void openssl_free(void *data, const char *file, int line)
{
    (void)file, (void)line;
    if (holds(data))
        hf_vault_release(data);
    else
        free(data);
}

static void *openssl_realloc(void *data, size_t size, const char *file, int line)
{
    if (!data)
        return openssl_malloc(size, file, line);
    if (size == 0) {
        openssl_free(data, file, line);
        return NULL;
    }
    if (!holds(data))
        return realloc(data, size);
    if (size <= size_of(data))
        return data;
    void *grown = openssl_malloc(size, file, line);
    if (grown) {
        memcpy(grown, data, size_of(data));
        hf_vault_release(data);
    }
    return grown;
}

/* Before the constructors that allocate from it. */
__attribute__((constructor(101))) static void open_vault(void)
{
    void *reserved = mmap(NULL, RESERVED, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED)
        return;
    base = reserved;
    sound = CRYPTO_set_mem_functions(openssl_malloc, openssl_realloc, openssl_free);
}
