/* Telling the agent of an overflow. */
#ifndef HF_HEAP_REPORT_H
#define HF_HEAP_REPORT_H

#include "context.h"

struct finding {
    bool write, survived;
    /* Whether the one context is known to be the culprit. Otherwise they are suspects. */
    bool certain;
    enum finder found_by;
    size_t padding;
    /* The instruction that faulted, if it is the one that overflowed. */
    uintptr_t instruction;
    const context_t *contexts;
    size_t count;
};

/* Never waits for the agent, and may be called in a signal handler. */
bool send_report(const struct finding *finding);

#endif
