/* An OpenSSL provider whose private keys are handles. It holds no key and does no cryptography. */
#ifndef HK_PROVIDER_H
#define HK_PROVIDER_H

#include "protocol.h"

#include <openssl/core_dispatch.h>
#include <openssl/evp.h>

/* A name of our own, so that OpenSSL never picks this signature for a key that is not ours. */
#define HK_SIGNATURE_NAME "HONEYFARM-KEY"
#define HK_FUNCTION(number, function) {OSSL_FUNC_##number, (void (*)(void))(function)}

/* It lives in OpenSSL's heap, which no clone inherits. */
struct hk_key {
    struct hk_handle handle;
    EVP_PKEY *public;
};

/*
 * How the decoder hands a key on. OSSL_STORE offers it to OpenSSL's own provider as well, which would take
 * anything of a pointer's size for a key of its own.
 */
struct hk_reference {
    struct hk_key *key;
    char unlike_a_pointer;
};

struct hk_key *hk_key_parse(OSSL_LIB_CTX *library, const uint8_t *bytes, size_t size);
void hk_key_free(struct hk_key *key);

extern const OSSL_DISPATCH hk_decoder[], hk_key_management[], hk_signature[];

#endif
