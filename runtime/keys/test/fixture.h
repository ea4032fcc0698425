#ifndef HK_FIXTURE_H
#define HK_FIXTURE_H

#include "protocol.h"

#include <openssl/evp.h>

/* Writes a PEM block with this handle for the key. */
void write_handle(BIO *out, const struct hk_handle *handle, EVP_PKEY *key);
/* Puts the key into a store in the current folder. */
void deposit(const struct hk_handle *handle, EVP_PKEY *key);

#endif
