/* The ration of forks, shared by all workers of a node. */
#ifndef HF_BUDGET_H
#define HF_BUDGET_H

#include "policy.h"

#include <stdatomic.h>

/* A bucket is the time, in nanoseconds, at which it is full again. */
struct hf_budget {
    _Atomic uint64_t lost_refusals;
    _Atomic uint64_t node;
    /* For all sources that would need a new decoy. */
    _Atomic uint64_t newcomers;
    _Atomic uint64_t sources[4093];
    /* The agent marks the sources that have a session. */
    _Atomic uint8_t in_session[32768];
};

/* NULL if the agent has not made the file. */
struct hf_budget *hf_budget_open(void);
void hf_budget_close(struct hf_budget *budget);

/* Take a token from the source's bucket, from the newcomers' if it is one, and then from the node's. Never waits. */
bool hf_budget_take(struct hf_budget *budget, struct hf_policy *policy, const struct sockaddr *source,
                    uint64_t now_ns);

#endif
