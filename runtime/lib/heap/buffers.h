/* The heap: small buffers share runs and have canaries, and the others lie alone before a gap. */
#ifndef HF_HEAP_BUFFERS_H
#define HF_HEAP_BUFFERS_H

#include "spans.h"

/* A live buffer, as diagnosis sees it. */
struct buffer {
    /* A pool's buffer has no known start, and gives its end here too. */
    const char *start, *end;
    context_t context;
    bool broken;
};

typedef void visitor(const struct buffer *buffer, void *state);

/* These give NULL if the heap has no place for the buffer. The alignment is a power of two. */
void *allocate(size_t size, size_t alignment, context_t context);
/* A buffer that lies alone, with `spare` bytes to grow into. */
void *allocate_single(size_t size, size_t alignment, size_t spare, context_t context, bool sampled);
/* A new place for a buffer that has outgrown its own. */
void *allocate_growing(size_t size, context_t context);

void release(void *buffer);
size_t size_of(const void *buffer);
bool resize_in_place(void *buffer, size_t size, context_t context);
void visit_span(const struct span *span, visitor *visit, void *state);

#endif
