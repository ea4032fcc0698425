/* What the layer and the agent exchange. runtime/internal/heap has the other end. */
#ifndef HF_HEAP_SHARED_H
#define HF_HEAP_SHARED_H

#include <stdint.h>

#define FORMAT_VERSION 1
#define DEFAULT_FOLDER "/run/honeyfarm-heap"
#define FOLDER_VARIABLE "HONEYFARM_HEAP_FOLDER"

enum { PATCHES_MAX = 1024, CONTEXT_DEPTH = 6, FAULT_DEPTH = 12, OBJECTS_MAX = 24, SUSPECTS_MAX = 128 };

struct patch {
    uint64_t context;
    /* 0 for a suspect, which only gets a guard page. */
    uint64_t padding;
};

/* The file "policy". The agent rewrites it in place, and the generation is odd meanwhile. */
struct policy {
    uint32_t version, generation;
    uint32_t enabled, samples_per_million, max_padding, count;
    /* In the order of their contexts. */
    struct patch patches[PATCHES_MAX];
};

/* Objects count from 1, and 0 ends a stack. */
struct frame {
    uint32_t object, offset;
};

enum finder { BY_GUARD_PAGE, BY_CANARY };

/* One packet to the socket "reports". It names code only: no byte of a buffer, and no address. */
struct report {
    uint32_t version;
    uint8_t write, found_by, survived, certain;
    uint32_t padding, connections, object_count, context_count;
    char program[16];
    struct {
        uint8_t build[20];
        char path[236];
    } objects[OBJECTS_MAX];
    struct frame fault[FAULT_DEPTH];
    struct {
        uint64_t id;
        struct frame frames[CONTEXT_DEPTH];
    } contexts[SUSPECTS_MAX];
};

#endif
