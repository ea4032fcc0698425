/* The keys: files named ID.pem in the current folder, each with a handle and then its private key. */
#ifndef HK_STORE_H
#define HK_STORE_H

#include "protocol.h"

#include <openssl/evp.h>

/* Returns a reference that the caller frees, or NULL if there is no such key or the token is wrong. */
EVP_PKEY *hk_store_find(const struct hk_claim *claim);

#endif
