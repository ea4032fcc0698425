/*
 * Redaction. A snapshot is a copy of the server's writable memory from before it saw any client,
 * less the operator's secrets. A clone unmaps everything that is not in it, and puts the copy in
 * place of the rest. So nothing needs to say which memory is whose.
 */
#ifndef HF_SNAPSHOT_H
#define HF_SNAPSHOT_H

#include "maps.h"

/* Memory that a rewind leaves alone: the clone's stacks and what it is told. Zero when unused. */
#define HF_CARRY_SIZE ((size_t)4 << 20)

enum hf_treatment {
    /* Code and constants of a loaded object, and the kernel's pages. */
    HF_KEEP,
    /* An object's few pages of data: copied back where they differ. */
    HF_COPY_BACK,
    /* Other private memory: the snapshot's pages are moved in. */
    HF_MOVE_BACK,
    /* Shared mappings and data files: replaced by private zeros. */
    HF_BLANK,
};

struct hf_region {
    struct hf_range range;
    int protection;
    enum hf_treatment treatment;
    bool is_heap;
    /* The object that the range belonged to, if any. */
    const void *object;
    char *copy;
};

struct hf_snapshot {
    size_t size;
    void *carry;
    void *main_thread;
    /* Descriptors below this may be named in the snapshot, as logs and listeners. */
    int descriptors;
    /* In address order. The snapshot itself is one of them. */
    size_t count;
    struct hf_region regions[];
};

/* NULL if this process cannot be redacted. */
const struct hf_snapshot *hf_snapshot_current(void);

/*
 * While on, a fork copies no page table of memory that the rewind would drop, so its cost does not
 * grow with the number of clients. Any other fork must wait. Redaction does not depend on this.
 */
void hf_snapshot_slim_forks(const struct hf_snapshot *snapshot, bool on);

/*
 * Rewind this process, which has one thread, on a stack in the carry area, with the main thread's
 * thread pointer. Every static variable goes back too. After a failure, nothing may be trusted.
 */
bool hf_rewind(const struct hf_snapshot *snapshot);

#endif
