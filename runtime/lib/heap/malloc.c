/* The C library's allocator, as programs call it. What the layer does not take goes to the next library. */
#include "buffers.h"
#include "next.h"

#include <errno.h>
#include <link.h>
#include <string.h>

/* Where the heap is full or the buffer too large, a patch still gives its padding. */
static COLD void *pad_elsewhere(size_t size, size_t alignment, context_t context)
{
    size_t padding = padding_of(contexts[context].verdict);
    if (size > SIZE_MAX - padding)
        padding = 0;
    char *buffer = alignment > 16 ? NEXT(memalign)(alignment, size + padding) : NEXT(malloc)(size + padding);
    if (buffer)
        memset(buffer + size, 0, padding);
    return buffer;
}

static inline void *obtain(size_t size, size_t alignment, const uintptr_t *site)
{
    context_t context = context_at(site);
    void *buffer = allocate(size, alignment, context);
    return likely(buffer) ? buffer : pad_elsewhere(size, alignment, context);
}

EXPORT void *malloc(size_t size)
{
    return guarding() ? obtain(size, 16, CALL_SITE) : NEXT(malloc)(size);
}

EXPORT void *calloc(size_t count, size_t each)
{
    size_t size;
    if (!guarding() || __builtin_mul_overflow(count, each, &size) || size > SPAN_SIZE_MAX)
        return NEXT(calloc)(count, each);
    void *buffer = obtain(size, 16, CALL_SITE);
    /* Pages that are fresh from the kernel stay untouched. */
    bool is_zero = in_arena(buffer) && span_at(buffer)->use == SINGLE && !span_at(buffer)->resident;
    return buffer && !is_zero ? memset(buffer, 0, size) : buffer;
}

EXPORT void free(void *buffer)
{
    if (in_arena(buffer))
        release(buffer);
    else if (buffer)
        NEXT(free)(buffer);
}

EXPORT size_t malloc_usable_size(void *buffer)
{
    return in_arena(buffer) ? size_of(buffer) : NEXT(malloc_usable_size)(buffer);
}

EXPORT void *realloc(void *buffer, size_t size)
{
    bool guarded = guarding();
    if (!in_arena(buffer) && (!guarded || size > SPAN_SIZE_MAX / 2))
        return NEXT(realloc)(buffer, size);
    if (!buffer)
        return obtain(size, 16, CALL_SITE);
    if (size == 0) {
        free(buffer);
        return NULL;
    }
    context_t context = guarded ? context_at(CALL_SITE) : NO_CONTEXT;
    if (guarded && in_arena(buffer) && resize_in_place(buffer, size, context))
        return buffer;
    size_t held = malloc_usable_size(buffer);
    void *moved = !guarded ? NULL : size > held ? allocate_growing(size, context) : allocate(size, 16, context);
    if (!moved && !in_arena(buffer) && contexts[context].verdict < PATCHED)
        return NEXT(realloc)(buffer, size);
    if (moved || (moved = pad_elsewhere(size, 16, context))) {
        memcpy(moved, buffer, held < size ? held : size);
        free(buffer);
    }
    return moved;
}

static inline bool takes(size_t alignment)
{
    return alignment >= sizeof(void *) && (alignment & (alignment - 1)) == 0 && guarding();
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    return takes(alignment) ? obtain(size, round_up(alignment, 16), CALL_SITE) : NEXT(memalign)(alignment, size);
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return takes(alignment) ? obtain(size, round_up(alignment, 16), CALL_SITE) : NEXT(aligned_alloc)(alignment, size);
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (!takes(alignment))
        return NEXT(posix_memalign)(result, alignment, size);
    void *buffer = obtain(size, round_up(alignment, 16), CALL_SITE);
    if (buffer)
        *result = buffer;
    return buffer ? 0 : ENOMEM;
}

EXPORT int dlclose(void *handle)
{
    struct dl_find_object found;
    struct link_map *object;
    void *inside = layer.policy && dlinfo(handle, RTLD_DI_LINKMAP, &object) == 0 ? object->l_ld : NULL;
    int result = NEXT(dlclose)(handle);
    if (inside && _dl_find_object(inside, &found))
        forget_call_sites();
    return result;
}
