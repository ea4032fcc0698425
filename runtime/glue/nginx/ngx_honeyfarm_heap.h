/* How ngx_palloc.c shows its small buffers to the heap guard, if that is loaded. See runtime/lib/heap/pools.h. */
#ifndef NGX_HONEYFARM_HEAP_H
#define NGX_HONEYFARM_HEAP_H

extern void *hf_heap_carve(ngx_pool_t *pool, size_t size, void **ledger, void *(*carve)(ngx_pool_t *, size_t))
    __attribute__((weak));
extern void hf_heap_empty(void **ledger) __attribute__((weak));

/* A further block has a smaller header than the first, so it has room for pool->max bytes and a canary. */
static void *ngx_honeyfarm_carve(ngx_pool_t *pool, size_t size)
{
    return ngx_palloc_small(pool, size, 1);
}

#define ngx_honeyfarm_small(pool, size, align) \
    (hf_heap_carve ? hf_heap_carve(pool, size, &(pool)->ledger, ngx_honeyfarm_carve) : ngx_palloc_small(pool, size, align))

static ngx_inline void ngx_honeyfarm_empty(ngx_pool_t *pool)
{
    if (pool->ledger && hf_heap_empty)
        hf_heap_empty(&pool->ledger);
}

#endif
