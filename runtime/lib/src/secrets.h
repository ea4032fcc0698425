/* Secrets that are known by value: the operator's, and those that a server names with hf_secret(). */
#ifndef HF_SECRETS_H
#define HF_SECRETS_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Add the operator's values. Those of earlier calls stay, since an old value may linger in memory.
 * False if there is a secret that hf_secrets_replace() would miss.
 */
bool hf_secrets_load(void);

/* Wherever a secret occurs in original, write its honey value at the same offset of copy. */
void hf_secrets_replace(const char *original, char *copy, size_t size);

#endif
