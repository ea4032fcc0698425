/* The time before a process sees its first client, when its memory may still become a snapshot. */
#ifndef HF_STARTUP_H
#define HF_STARTUP_H

#include <stdbool.h>

/* A test build sets this to 0, to show that the searches for secrets can find them. */
#ifndef HF_REDACTS
#define HF_REDACTS 1
#endif

/* The audit build can switch each wiping rule off, to show that it would notice the loss. */
#ifndef HF_APPLIES
#define HF_APPLIES(rule) HF_REDACTS
#endif

/* The audit build forks for each attack, since labels do not cross the socket to a spare clone. */
#ifndef HF_KEEPS_SPARES
#define HF_KEEPS_SPARES 1
#endif

extern bool hf_starting;

/* Whether free() is ours. A preloaded allocator takes its place, and would leave secrets behind. */
extern bool hf_frees_are_wiped;

#endif
