/* All that passes from a worker to its clone. It lies in the snapshot's carry area. */
#ifndef HF_CARRY_H
#define HF_CARRY_H

#include "policy.h"
#include "snapshot.h"

struct hf_carry {
    /* Stacks grow down from their ends. A clone takes the next for each process that it passes through. */
    _Alignas(HF_PAGE) char serving_stack[2 << 20];
    char passing_stack[16 << 10];
    char first_stack[1 << 20];
    char spawning_stack[256 << 10];

    const struct hf_snapshot *snapshot;
    void (*serve)(const struct hf_arrival *arrival);
    /* Its fd is the client's socket until the clone has entered a decoy. */
    struct hf_arrival arrival;
    int agent;
    /* The check that the replayed request trips again. The agent knows of that one already. */
    char replayed_cve[32];
    struct hf_policy policy;

    /* The worker's HELLO, for a refusal. It is wiped before the clone shows itself to a decoy. */
    struct hf_message hello;
    char hello_bytes[HF_MESSAGE_MAX];
};

_Static_assert(sizeof(struct hf_carry) <= HF_CARRY_SIZE, "the carry area is too small");

#define HF_STACK_END(stack) ((stack) + sizeof(stack))

#endif
