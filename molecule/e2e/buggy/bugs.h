/*
 * For tests of the heap guard only: handlers that trust a length from the client, as Heartbleed's did.
 *
 *   /buggy/HEAP/read?N    echoes N bytes of a record of 64
 *   /buggy/HEAP/write?N   writes N bytes into it, and says whether its neighbour is intact
 *
 * HEAP is malloc, or pool for the server's own allocator.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RECORD_SIZE = 64, CLAIM_MAX = 512 * 1024 };

typedef void *pool_allocator(void *pool, size_t size);

struct reply {
    const char *data;
    size_t size;
};

static const char secret[RECORD_SIZE] = "a neighbour's secret";
/* Keeps the compiler from knowing a buffer's size, and from dropping writes to it. */
static void *(*volatile copy)(void *, const void *, size_t) = memcpy;

static __attribute__((noipa)) char *make_record(void *pool, pool_allocator *allocate)
{
    char *record = allocate ? allocate(pool, RECORD_SIZE) : malloc(RECORD_SIZE);
    memset(record, 'r', RECORD_SIZE);
    return record;
}

static __attribute__((noipa)) char *make_neighbour(void *pool, pool_allocator *allocate)
{
    char *neighbour = allocate ? allocate(pool, RECORD_SIZE) : malloc(RECORD_SIZE);
    copy(neighbour, secret, RECORD_SIZE);
    return neighbour;
}

static __attribute__((noipa)) struct reply echo_record(void *pool, pool_allocator *allocate, size_t claimed, char *scratch)
{
    char *record = make_record(pool, allocate), *neighbour = make_neighbour(pool, allocate);
    copy(scratch, record, claimed);
    if (!allocate)
        free(neighbour), free(record);
    return (struct reply){scratch, claimed};
}

static __attribute__((noipa)) struct reply store_record(void *pool, pool_allocator *allocate, size_t claimed, char *scratch)
{
    char *record = make_record(pool, allocate), *neighbour = make_neighbour(pool, allocate);
    copy(record, memset(scratch, 'w', claimed), claimed);
    const char *verdict = memcmp(neighbour, secret, RECORD_SIZE) == 0 ? "intact" : "damaged";
    if (!allocate)
        free(neighbour), free(record);
    return (struct reply){verdict, strlen(verdict)};
}

/* The reply has no data if the URL is not one of those above. It lasts until this thread's next call. */
static struct reply answer_bug(const char *url, size_t url_size, void *pool, pool_allocator *allocate)
{
    static __thread char *scratch;
    char line[64], heap[8], access[8];
    size_t claimed;
    snprintf(line, sizeof line, "%.*s", (int)url_size, url);
    if (sscanf(line, "/buggy/%7[a-z]/%7[a-z]?%zu", heap, access, &claimed) != 3 || claimed > CLAIM_MAX)
        return (struct reply){NULL, 0};
    if (!scratch)
        scratch = malloc(CLAIM_MAX);
    return (strcmp(access, "read") == 0 ? echo_record : store_record)(pool, strcmp(heap, "pool") == 0 ? allocate : NULL, claimed, scratch);
}
