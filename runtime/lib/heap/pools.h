/*
 * Buffers that a server carves from a pool of its own. Each pool has a ledger of them outside the heap,
 * which says where their canaries are, and which of them were given a span in the pool's stead.
 * The server keeps one pointer for each pool, which starts as NULL.
 */
#ifndef HF_HEAP_POOLS_H
#define HF_HEAP_POOLS_H

#include "buffers.h"

struct ledger;
typedef void *carver(void *pool, size_t size);

bool open_ledgers(void);
/* The carver may be asked for CANARY_SIZE bytes more than the size. */
void *carve_guarded(void *pool, size_t size, struct ledger **ledger, carver *carve, const uintptr_t *site);
/* Checks the canaries while the pool's memory is still there, and adds the ledger to a list of closed ones. */
struct ledger *close_ledger(struct ledger **ledger, struct ledger *closed);
/* Frees the spans of closed ledgers. */
void drop_ledgers(struct ledger *closed);
void visit_pools(visitor *visit, void *state);

/* For nginx, whose pools are inside its program: see patches/nginx/heap.patch. */
EXPORT void *hf_heap_carve(void *pool, size_t size, struct ledger **ledger, carver *carve);
EXPORT void hf_heap_empty(struct ledger **ledger);

#endif
