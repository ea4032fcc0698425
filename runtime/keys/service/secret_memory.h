/* Memory from memfd_secret(2), which the kernel has in no other page table: ptrace, /proc, swap and dumps miss it. */
#ifndef HK_SECRET_MEMORY_H
#define HK_SECRET_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* Moves all of OpenSSL's heap there. Call it before any other function of OpenSSL. */
bool hk_secret_memory_open(void);
/* A stack above a guard page, or NULL. */
void *hk_secret_stack(size_t size);
/* The share that is in use, from 0 to 1. */
double hk_secret_memory_used(void);

#endif
