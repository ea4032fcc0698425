/* The definitions that this library's own hide. */
#ifndef HF_HEAP_NEXT_H
#define HF_HEAP_NEXT_H

#include "layer.h"

#include <dlfcn.h>
#include <honeyfarm.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>

#define HIDDEN_FUNCTIONS(each)                                                                                         \
    each(malloc) each(calloc) each(realloc) each(free) each(memalign) each(aligned_alloc) each(posix_memalign)         \
    each(malloc_usable_size) each(dlclose) each(sigaction) each(signal) each(hf_serving)

#define DECLARE(name) __typeof__(&name) name;
struct next {
    HIDDEN_FUNCTIONS(DECLARE)
};
#undef DECLARE

extern struct next next;

/* All at once, so that no worker, clone or signal handler has to search for one. */
COLD void find_next(void);

#define NEXT(name) (likely(next.name) ? next.name : (find_next(), next.name))

#endif
