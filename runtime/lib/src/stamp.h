/* Tells all threads of a process when the agent has replaced a file, at the cost of one stat() now and then. */
#ifndef HF_STAMP_H
#define HF_STAMP_H

#include <stdatomic.h>
#include <stdint.h>

struct hf_stamped {
    const char *path;
    int64_t every_ms;
    _Atomic int64_t looked_at;
    _Atomic uint64_t stamp;
};

/* A number that changes with the file. It is 0 while there is none. */
uint64_t hf_stamp(struct hf_stamped *file);

#endif
