/* Random use of the heap guard's buffers and pools from two threads: nothing may overlap, move or raise an alarm. */
#include "../heap/faults.h"
#include "../heap/pools.h"
#include "check.h"

enum { SLOTS = 500, STEPS = 30000, POOL_SIZE = 1 << 16 };

static struct policy policy = {.version = FORMAT_VERSION, .enabled = 1, .samples_per_million = 100000, .max_padding = PADDING_MAX};

/* AddressSanitizer has the signals. */
bool catch_faults(void)
{
    return true;
}

void hf_on_heap_fault(uint64_t context, bool write, bool survives);
void hf_on_heap_fault(uint64_t context, bool write, bool survives)
{
    (void)context, (void)write, (void)survives;
    CHECK(!"an overflow");
}

struct held {
    char *buffer;
    size_t size;
    char fill;
};

struct pool {
    struct ledger *ledger;
    size_t used, count;
    struct held held[SLOTS];
    _Alignas(8) char bytes[POOL_SIZE];
};

static void *carve(void *argument, size_t size)
{
    struct pool *pool = argument;
    pool->used += round_up(size, 8);
    return pool->bytes + pool->used - round_up(size, 8);
}

static __attribute__((noipa)) context_t here(void)
{
    return context_at(CALL_SITE);
}

static __attribute__((noipa)) void *from_pool(struct pool *pool, size_t size)
{
    return carve_guarded(pool, size, &pool->ledger, carve, CALL_SITE);
}

static struct held fill(char *buffer, size_t size, unsigned *seed)
{
    struct held held = {buffer, size, (char)rand_r(seed)};
    CHECK(buffer);
    memset(buffer, held.fill, size);
    return held;
}

static bool is_intact(struct held held)
{
    return held.size == 0 || (held.buffer[0] == held.fill && memcmp(held.buffer, held.buffer + 1, held.size - 1) == 0);
}

static void use_heap(struct held *held, unsigned *seed)
{
    size_t size = (size_t)rand_r(seed) % (2u << rand_r(seed) % 17), alignment = (size_t)16 << rand_r(seed) % 9 * (rand_r(seed) % 2);
    context_t context = rand_r(seed) % 2 ? here() : here();
    if (held->buffer) {
        CHECK(size_of(held->buffer) == held->size);
        if (resize_in_place(held->buffer, size, context)) {
            CHECK(is_intact((struct held){held->buffer, size < held->size ? size : held->size, held->fill}));
            *held = fill(held->buffer, size, seed);
            return;
        }
        CHECK(is_intact(*held));
        release(held->buffer);
    }
    *held = fill(alignment == 16 && size % 2 ? allocate_growing(size, context) : allocate(size, alignment, context), size, seed);
    CHECK((uintptr_t)held->buffer % alignment == 0);
}

static void empty(struct pool *pool)
{
    while (pool->count)
        CHECK(is_intact(pool->held[--pool->count]));
    hf_heap_empty(&pool->ledger);
    pool->used = 0;
}

static void *churn(void *argument)
{
    unsigned seed = (unsigned)(uintptr_t)argument;
    struct held held[SLOTS] = {0};
    struct pool *pool = calloc(1, sizeof *pool);
    for (int step = 0; step < STEPS; step++) {
        use_heap(&held[rand_r(&seed) % SLOTS], &seed);
        size_t size = (size_t)rand_r(&seed) % 100;
        pool->held[pool->count++] = fill(from_pool(pool, size), size, &seed);
        if (pool->count == SLOTS || rand_r(&seed) % 50 == 0)
            empty(pool);
    }
    empty(pool);
    free(pool);
    for (int i = 0; i < SLOTS; i++)
        release(held[i].buffer);
    return NULL;
}

static void count(const struct buffer *buffer, void *total)
{
    (void)buffer;
    ++*(size_t *)total;
}

static void test_contexts(void)
{
    context_t first[3], other = here();
    for (volatile int i = 0; i < 3; i++)
        first[i] = here();
    CHECK(first[0] != NO_CONTEXT && first[1] == first[0] && first[2] == first[0]);
    CHECK(hf_heap_records[other].id != hf_heap_records[first[0]].id);
}

static void test_sampled_share(void)
{
    context_t context = here();
    int alone = 0;
    for (int i = 0; i < 100000; i++) {
        void *buffer = allocate(32, 16, context);
        alone += span_at(buffer)->use == SINGLE;
        release(buffer);
    }
    CHECK(alone > 9000 && alone < 11000);
}

static void test_patch(void)
{
    context_t context = here();
    policy.patches[policy.count++] = (struct patch){hf_heap_records[context].id, 2 * PAGE};
    policy.generation += 2;
    CHECK(guarding());
    for (int use = 0; use < 2; use++) {
        char *buffer = allocate(5, 16, context);
        CHECK(is_intact((struct held){buffer, 16 + 2 * PAGE, 0}));
        CHECK(open_gap(span_at(buffer), 2 * PAGE, true));
        memset(buffer, 'x', 16 + 2 * PAGE);
        release(buffer);
    }
}

/* The last test, since it keeps what it takes. */
static void test_patch_with_no_span_left(void)
{
    static struct pool pool;
    for (volatile int use = 0; use < 2; use++) {
        char *buffer = from_pool(&pool, 8);
        if (use == 1) {
            CHECK(!in_arena(buffer) && is_intact((struct held){buffer, 8 + 4 * PAGE, 0}));
            break;
        }
        context_t context = 1;
        while (hf_heap_records[context + 1].id)
            context++;
        policy.patches[0] = (struct patch){hf_heap_records[context].id, 4 * PAGE};
        policy.generation += 2;
        while (allocate_single(0, 16, 0, NO_CONTEXT, false))
            continue;
    }
    hf_heap_empty(&pool.ledger);
}

int main(void)
{
    wake();
    layer.policy = &policy;
    CHECK(guarding());
    test_contexts();
    test_sampled_share();
    test_patch();

    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, churn, (void *)1) == 0);
    churn((void *)2);
    CHECK(pthread_join(thread, NULL) == 0);
    size_t left = 0;
    for (size_t cell = 0; cell < arena.cells; cell++)
        visit_span(&arena.spans[cell], count, &left);
    visit_pools(count, &left);
    CHECK(left == 0 && arena.cells < 4 * SLOTS);
    test_patch_with_no_span_left();
}
