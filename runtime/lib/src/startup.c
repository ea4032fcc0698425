/*
 * Memory freed during start-up is wiped, so that no snapshot holds what was read from a key file
 * or an earlier configuration. Once the process serves, these are a test and a jump.
 */
#include "startup.h"

#include <honeyfarm.h>
#include <malloc.h>
#include <string.h>

bool hf_starting = true;
bool hf_frees_are_wiped;

void hf_serving(void)
{
    hf_starting = false;
}

#ifndef __SANITIZE_ADDRESS__

extern void __libc_free(void *block);
extern void *__libc_realloc(void *block, size_t size);

HF_API void free(void *block)
{
    if (__builtin_expect(hf_starting, 0) && block) {
        hf_frees_are_wiped = true;
        if (HF_APPLIES("wipe-frees"))
            explicit_bzero(block, malloc_usable_size(block));
    }
    __libc_free(block);
}

HF_API void *realloc(void *block, size_t size)
{
    if (__builtin_expect(!hf_starting, 1) || !block)
        return __libc_realloc(block, size);
    if (size == 0) {
        free(block);
        return NULL;
    }
    size_t held = malloc_usable_size(block);
    if (size <= held)
        return block;
    /* The spare room keeps a block that grows in small steps from being copied at each one. */
    void *grown = malloc(size - held < held / 4 ? held + held / 4 : size);
    if (grown) {
        memcpy(grown, block, held);
        free(block);
    }
    return grown;
}

#endif
