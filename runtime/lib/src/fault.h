/* Supervision: a worker that faults tells the agent how, and what it had been asked. */
#ifndef HF_FAULT_H
#define HF_FAULT_H

#include <honeyfarm.h>

/* Report this thread's faults. Whatever handled those signals before still does, afterwards. */
void hf_fault_watch(void);

/* In a clone that is given a replay: report a fault on this socket instead. */
void hf_fault_watch_replay(int agent);

/* The heap guard calls this on the thread that has overrun a buffer. Unless it survives, a signal follows. */
HF_API void hf_on_heap_fault(uint64_t context, bool write, bool survives);

#endif
