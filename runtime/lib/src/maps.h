/* The process's own mappings. */
#ifndef HF_MAPS_H
#define HF_MAPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HF_PAGE ((uintptr_t)4096)

struct hf_range {
    uintptr_t start, end;
};

enum hf_backing { HF_ANONYMOUS, HF_HEAP, HF_STACK, HF_KERNEL, HF_FILE, HF_SHARED };

struct hf_mapping {
    struct hf_range range;
    int protection;
    enum hf_backing backing;
};

/* Parse one line of /proc/self/maps, which ends in a NUL in place of the newline. */
bool hf_maps_parse(const char *line, struct hf_mapping *mapping);

/*
 * Call visit for each mapping in address order, until it returns false. It allocates nothing, so
 * reading the mappings does not change them. Returns whether every mapping was visited.
 */
bool hf_maps_walk(bool (*visit)(const struct hf_mapping *mapping, void *context), void *context);

#endif
