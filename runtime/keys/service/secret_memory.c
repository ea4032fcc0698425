/* OpenSSL's own secure heap would not do: Montgomery contexts, parsers and stacks hold key material outside it. */
#include "secret_memory.h"

#include <err.h>
#include <errno.h>
#include <openssl/crypto.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A page takes memory only once it is used. */
#define MOST ((size_t)256 << 20)
enum { PAGE = 4096, SMALLEST_ORDER = 5, ORDERS = 29 };

/* A block takes 1 << order bytes, this header included. */
struct block {
    struct block *next_free;
    size_t order;
};

/* Blocks grow from the bottom, and stacks from the top. */
static char *bottom, *top;
static _Atomic size_t in_use;
static size_t capacity;
static struct block *free_blocks[ORDERS];
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

static void *allocate(size_t size, const char *file, int line)
{
    (void)file, (void)line;
    if (size == 0 || size > MOST / 2)
        return NULL;
    size_t order = SMALLEST_ORDER;
    while (((size_t)1 << order) < size + sizeof(struct block))
        order++;

    pthread_mutex_lock(&lock);
    struct block *block = free_blocks[order];
    if (block) {
        free_blocks[order] = block->next_free;
    } else if ((size_t)(top - bottom) >= (size_t)1 << order) {
        block = (struct block *)bottom;
        bottom += (size_t)1 << order;
    }
    pthread_mutex_unlock(&lock);
    if (!block)
        return NULL;
    in_use += (size_t)1 << order;
    block->order = order;
    return block + 1;
}

static void release(void *data, const char *file, int line)
{
    (void)file, (void)line;
    if (!data)
        return;
    struct block *block = (struct block *)data - 1;
    in_use -= (size_t)1 << block->order;
    pthread_mutex_lock(&lock);
    block->next_free = free_blocks[block->order];
    free_blocks[block->order] = block;
    pthread_mutex_unlock(&lock);
}

static void *resize(void *data, size_t size, const char *file, int line)
{
    size_t held = data ? ((size_t)1 << ((struct block *)data - 1)->order) - sizeof(struct block) : 0;
    if (size && size <= held)
        return data;
    void *grown = allocate(size, file, line);
    if (grown && data)
        memcpy(grown, data, held);
    if (grown || size == 0)
        release(data, file, line);
    return grown;
}

static void *map_secret(size_t size)
{
    int fd = (int)syscall(SYS_memfd_secret, 0);
    /* A container on an older host, such as the lab on Debian 12. */
    if (fd < 0 && errno == ENOSYS) {
        warnx("this kernel has no memfd_secret, so root can read the keys' memory; before 6.5, boot with secretmem.enable=1");
        void *plain = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        return plain == MAP_FAILED || mlock2(plain, size, MLOCK_ONFAULT) ? MAP_FAILED : plain;
    }
    if (fd < 0)
        return MAP_FAILED;
    void *secret = ftruncate(fd, (off_t)size) ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    /* Root could take a copy of an open descriptor, and map it. */
    close(fd);
    return secret;
}

bool hk_secret_memory_open(void)
{
    struct rlimit lockable;
    if (getrlimit(RLIMIT_MEMLOCK, &lockable))
        return false;
    capacity = lockable.rlim_cur < MOST ? lockable.rlim_cur / PAGE * PAGE : MOST;
    bottom = map_secret(capacity);
    if (bottom == MAP_FAILED)
        return false;
    top = bottom + capacity;
    return CRYPTO_set_mem_functions(allocate, resize, release);
}

void *hk_secret_stack(size_t size)
{
    char *stack = NULL;
    pthread_mutex_lock(&lock);
    if ((size_t)(top - bottom) >= size + PAGE && mprotect(top - size - PAGE, PAGE, PROT_NONE) == 0) {
        stack = top - size;
        top = stack - PAGE;
        in_use += size + PAGE;
    }
    pthread_mutex_unlock(&lock);
    return stack;
}

double hk_secret_memory_used(void)
{
    return capacity ? (double)in_use / (double)capacity : 0;
}
