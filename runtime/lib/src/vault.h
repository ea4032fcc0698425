/*
 * Start-up memory that no snapshot covers. All of OpenSSL's heap is here: private keys, ticket
 * keys and random generators. A clone speaks no TLS, and needs none of it.
 */
#ifndef HF_VAULT_H
#define HF_VAULT_H

#include "maps.h"

/* False if OpenSSL has put anything elsewhere during start-up. */
bool hf_vault_is_sound(void);
struct hf_range hf_vault_range(void);

/* Zeroed memory, or NULL. For use during start-up only. */
void *hf_vault_allocate(size_t size);
void hf_vault_release(void *block);

#endif
