#include "buffers.h"

#include "canary.h"
#include "faults.h"

#define RUN_SIZE (8 * PAGE)
#define CHUNK_MAX ((size_t)10240)
#define CHUNK_ALIGNMENT_MAX ((size_t)64)

enum { CHUNK_CLASSES = 64, FREE = 0xffff, NO_CHUNK = 0xffff };

/* A run starts with one of these for each chunk, where no overflow reaches them. */
struct tag {
    context_t context;
    /* In a FREE chunk, the next free one. */
    uint16_t size;
};

static struct span *with_room[CHUNK_CLASSES];

static inline struct tag *tags_of(const struct span *run)
{
    return (struct tag *)(run->end - RUN_SIZE);
}

static inline char *chunk_of(const struct span *run, size_t index)
{
    return run->end - RUN_SIZE + run->first_at + index * run->chunk_size;
}

static void list_run(struct span *run)
{
    run->previous = NULL;
    if ((run->next = with_room[run->class]))
        run->next->previous = run;
    with_room[run->class] = run;
}

static void unlist_run(struct span *run)
{
    *(run->previous ? &run->previous->next : &with_room[run->class]) = run->next;
    if (run->next)
        run->next->previous = run->previous;
}

static __attribute__((noinline)) struct span *start_run(unsigned class, size_t chunk_size)
{
    struct span *run = take_span(RUN_SIZE, INNOCENT);
    if (!run)
        return NULL;
    run->class = (uint8_t)class;
    run->chunk_size = (uint16_t)chunk_size;
    run->reciprocal = (uint32_t)(UINT32_MAX / chunk_size + 1);
    run->capacity = (uint16_t)((RUN_SIZE - CHUNK_ALIGNMENT_MAX) / (chunk_size + sizeof(struct tag)));
    run->first_at = (uint16_t)round_up(run->capacity * sizeof(struct tag), CHUNK_ALIGNMENT_MAX);
    run->carved = run->live = 0;
    run->first_free = NO_CHUNK;
    run->use = RUN;
    list_run(run);
    return run;
}

static inline void *allocate_chunk(size_t size, size_t alignment, context_t context)
{
    size_t units;
    unsigned class = class_of(round_up(size + CANARY_SIZE, alignment) / 16, 3, &units);
    char *chunk = NULL;
    lock();
    struct span *run = likely(with_room[class]) ? with_room[class] : start_run(class, units * 16);
    if (likely(run)) {
        size_t index = run->first_free;
        if (index == NO_CHUNK)
            index = run->carved++;
        else
            run->first_free = tags_of(run)[index].size;
        chunk = chunk_of(run, index);
        set_canary(chunk + size, CANARY_SIZE);
        tags_of(run)[index] = (struct tag){context, (uint16_t)size};
        if (++run->live == run->capacity)
            unlist_run(run);
    }
    unlock();
    return chunk;
}

/* A patched buffer has none: all that follows it reads as zeros. */
static inline size_t canary_size_of(const struct span *span)
{
    size_t slack = (size_t)(span->end - span->buffer) - span->size;
    return span->patched || span->opened ? 0 : slack < CANARY_SIZE ? slack : CANARY_SIZE;
}

static inline bool is_broken(const struct span *span)
{
    size_t size = canary_size_of(span);
    return size && !has_canary(span->buffer + span->size, size);
}

void *allocate_single(size_t size, size_t alignment, size_t spare, context_t context, bool sampled)
{
    if (size > SPAN_SIZE_MAX || size + spare > SPAN_SIZE_MAX || alignment > PAGE)
        return NULL;
    uint8_t verdict = contexts[context].verdict;
    size_t room = round_up(size + spare, alignment);
    lock();
    struct span *span = take_span(room, verdict >= PATCHED ? verdict : INNOCENT);
    if (likely(span)) {
        span->buffer = span->end - room;
        span->size = (uint32_t)size;
        span->opened = 0;
        span->context = context;
        span->patched = verdict != INNOCENT;
        span->sampled = sampled && !span->patched;
        hf_heap_records[context].live_samples += span->sampled;
        /* What a patched buffer's last user left in it would leak with the rest. */
        if (span->patched) {
            memset(span->buffer, 0, room);
        } else if (room > size) {
            memset(span->buffer + size, 0, room - size);
            set_canary(span->buffer + size, canary_size_of(span));
        }
        span->use = SINGLE;
    }
    unlock();
    return span ? span->buffer : NULL;
}

static inline void *place(size_t size, size_t alignment, size_t spare, context_t context)
{
    bool is_small = size <= CHUNK_MAX - CHUNK_ALIGNMENT_MAX && alignment <= CHUNK_ALIGNMENT_MAX;
    if (unlikely(is_singled_out(context))) {
        void *buffer = allocate_single(size, alignment, 0, context, true);
        if (buffer || contexts[context].verdict >= PATCHED)
            return buffer;
    }
    return likely(is_small) ? allocate_chunk(size, alignment, context) : allocate_single(size, alignment, spare, context, false);
}

void *allocate(size_t size, size_t alignment, context_t context)
{
    return place(size, alignment, 0, context);
}

/* The spare room keeps a buffer that grows in small steps from being copied at each one. */
void *allocate_growing(size_t size, context_t context)
{
    return place(size, 16, size / 4, context);
}

/* Ends the process unless this is a live buffer's start. */
static inline struct tag *tag_of(const struct span *run, const char *chunk)
{
    size_t index = (uint64_t)(uint32_t)(chunk - chunk_of(run, 0)) * run->reciprocal >> 32;
    if (unlikely(run->use != RUN || index >= run->carved || chunk != chunk_of(run, index) || tags_of(run)[index].context == FREE))
        on_bad_pointer();
    return &tags_of(run)[index];
}

static inline void check_chunk(const char *chunk, const struct tag *tag)
{
    if (unlikely(!has_canary(chunk + tag->size, CANARY_SIZE)))
        on_broken_canary(tag->context, canary_held(chunk + tag->size));
}

static inline void check_single(const struct span *span, const char *buffer)
{
    if (unlikely(buffer != span->buffer))
        on_bad_pointer();
    if (unlikely(is_broken(span)))
        on_broken_canary(span->context, true);
}

static void release_single(struct span *span, const char *buffer)
{
    check_single(span, buffer);
    if (unlikely(span->opened))
        close_gap(span);
    lock();
    hf_heap_records[span->context].live_samples -= span->sampled;
    give_span(span);
    unlock();
}

void release(void *buffer)
{
    struct span *span = span_at(buffer);
    if (span->use == SINGLE) {
        release_single(span, buffer);
        return;
    }
    struct tag *tag = tag_of(span, buffer);
    check_chunk(buffer, tag);
    lock();
    *tag = (struct tag){FREE, span->first_free};
    span->first_free = (uint16_t)(tag - tags_of(span));
    if (span->live-- == span->capacity) {
        list_run(span);
    } else if (span->live == 0 && (span->previous || span->next)) {
        unlist_run(span);
        give_span(span);
    }
    unlock();
}

size_t size_of(const void *buffer)
{
    const struct span *span = span_at(buffer);
    return span->use == SINGLE ? span->size : tag_of(span, buffer)->size;
}

bool resize_in_place(void *buffer, size_t size, context_t context)
{
    struct span *span = span_at(buffer);
    if (contexts[context].verdict != INNOCENT)
        return false;
    if (span->use != SINGLE) {
        struct tag *tag = tag_of(span, buffer);
        if (size > span->chunk_size - CANARY_SIZE || size + 32 < span->chunk_size / 2)
            return false;
        check_chunk(buffer, tag);
        lock();
        set_canary((char *)buffer + size, CANARY_SIZE);
        *tag = (struct tag){context, (uint16_t)size};
        unlock();
        return true;
    }
    if (span->patched || span->sampled || span->opened || size < span->size || size > (size_t)(span->end - span->buffer))
        return false;
    check_single(span, buffer);
    lock();
    memset(span->buffer + span->size, 0, canary_size_of(span));
    span->size = (uint32_t)size;
    span->context = context;
    set_canary(span->buffer + size, canary_size_of(span));
    unlock();
    return true;
}

void visit_span(const struct span *span, visitor *visit, void *state)
{
    if (span->use == SINGLE)
        visit(&(struct buffer){span->buffer, span->buffer + span->size, span->context, is_broken(span)}, state);
    for (size_t i = 0; span->use == RUN && i < span->carved; i++) {
        struct tag tag = tags_of(span)[i];
        const char *chunk = chunk_of(span, i);
        if (tag.context != FREE)
            visit(&(struct buffer){chunk, chunk + tag.size, tag.context, !has_canary(chunk + tag.size, CANARY_SIZE)}, state);
    }
}
