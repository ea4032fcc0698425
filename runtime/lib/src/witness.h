/*
 * Each thread's latest requests, among which the agent looks for the cause of a fault. They lie in
 * mappings made while serving, so no clone has them.
 */
#ifndef HF_WITNESS_H
#define HF_WITNESS_H

#include "wire.h"

#include <netinet/in.h>

#define HF_SEEN_HEAD_MAX (64 * 1024)
#define HF_SEEN_BODY_MAX (32 * 1024)
#define HF_SEEN_COUNT 8
/* One more, for a head that is being shown and may yet be blocked. */
#define HF_SEEN_SLOTS (HF_SEEN_COUNT + 1)

/* A request. Its bytes are the head, in the form that runtime/PROTOCOL.md gives, and then the start of the body. */
struct hf_seen {
    struct in6_addr source;
    uint16_t source_port, port;
    bool tls;
    size_t head_size, body_size;
    /* The inspection that the body belongs to. It is only ever compared. */
    const void *owner;
    char bytes[HF_SEEN_HEAD_MAX + HF_SEEN_BODY_MAX];
};

struct hf_witness {
    struct hf_witness *next;
    size_t count;
    struct hf_seen seen[HF_SEEN_SLOTS];
    /* The lines of the latest head that the filter scans. Apache takes a hundred lines of 8 KiB. */
    char head[1 << 20];
    char message[HF_MESSAGE_MAX];
    char signal_stack[256 * 1024];
};

/* This thread's, which is made if need be. NULL without memory. */
struct hf_witness *hf_witness_open(void);

/* This thread's or NULL, and the first of all. Both are safe in a signal handler. */
struct hf_witness *hf_witness_own(void);
struct hf_witness *hf_witness_first(void);

/* The latest request but this many. */
static inline struct hf_seen *hf_witness_latest(struct hf_witness *witness, size_t age)
{
    return &witness->seen[(witness->count - 1 - age) % HF_SEEN_SLOTS];
}

/* What hf_witness_add() will return. */
static inline struct hf_seen *hf_witness_next(struct hf_witness *witness)
{
    return &witness->seen[witness->count % HF_SEEN_SLOTS];
}

static inline struct hf_seen *hf_witness_add(struct hf_witness *witness)
{
    witness->count++;
    return hf_witness_latest(witness, 0);
}

/* Add a request's fields to a message. */
void hf_seen_put(struct hf_message *message, const struct hf_seen *seen);

/* Send to the agent's socket for learning, and wait for room no longer than this. */
bool hf_tell_learner(const struct hf_message *message, int wait_ms);

#endif
