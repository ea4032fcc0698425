/* From a fault or a broken canary to the context that is to blame. */
#ifndef HF_HEAP_FAULTS_H
#define HF_HEAP_FAULTS_H

#include "context.h"

/* Puts the layer's handler of SIGSEGV before the program's. */
bool catch_faults(void);

/* Whether the fault was absorbed, so that the program can go on. */
bool on_fault(const char *address, bool write, uintptr_t instruction);
/* Returns only if the overflow was harmless. */
COLD void on_broken_canary(context_t context, bool harmless);
/* A pointer that is no buffer's was freed, or a pool's own fields are damaged. */
COLD _Noreturn void on_bad_pointer(void);

#endif
