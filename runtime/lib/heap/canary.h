/* The bytes after a buffer that has no guard page of its own. */
#ifndef HF_HEAP_CANARY_H
#define HF_HEAP_CANARY_H

#include "layer.h"

#include <string.h>

#define CANARY_SIZE sizeof(uint64_t)

/* No byte is ASCII or 0xff, so text and its final zero always break it. */
static inline uint64_t canary_for(const char *end)
{
    return ((layer.secret ^ (uintptr_t)end * 0x9e3779b97f4a7c15) | 0x8080808080808080) & 0xbfbfbfbfbfbfbfbf;
}

static inline void set_canary(char *end, size_t size)
{
    uint64_t canary = canary_for(end);
    memcpy(end, &canary, size);
}

static inline bool has_canary(const char *end, size_t size)
{
    uint64_t canary = canary_for(end);
    return memcmp(end, &canary, size) == 0;
}

/* Whether the write that broke a whole canary ended inside it, and so harmed nothing. */
static inline bool canary_held(const char *end)
{
    return (uint8_t)end[CANARY_SIZE - 1] == canary_for(end) >> 56;
}

#endif
