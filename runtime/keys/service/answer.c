#include "answer.h"

#include "store.h"

#include <openssl/err.h>
#include <openssl/rsa.h>
#include <stdbool.h>
#include <string.h>

static bool sign(EVP_PKEY *key, const struct hk_scheme *scheme, const uint8_t *message, size_t message_size,
                 uint8_t *signature, size_t *size)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    EVP_PKEY_CTX *options;
    bool done = context
        && EVP_DigestSignInit_ex(context, &options, *scheme->digest ? scheme->digest : NULL, NULL, NULL, key, NULL) > 0
        && (scheme->padding != HK_PSS
            || (EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) > 0
                && EVP_PKEY_CTX_set_rsa_pss_saltlen(options, RSA_PSS_SALTLEN_DIGEST) > 0))
        && EVP_DigestSign(context, signature, size, message, message_size) > 0;
    EVP_MD_CTX_free(context);
    if (!done)
        ERR_print_errors_fp(stderr);
    return done;
}

static enum hk_status decide(const uint8_t *bytes, size_t size, uint8_t *signature, size_t *signature_size)
{
    const struct hk_request *request = (const struct hk_request *)bytes;
    if (size < sizeof *request || size > sizeof *request + HK_MESSAGE_MAX || request->claim.version != HK_VERSION
        || request->scheme.padding > HK_PSS || !memchr(request->scheme.digest, 0, sizeof request->scheme.digest))
        return HK_MALFORMED;
    EVP_PKEY *key = hk_store_find(&request->claim);
    if (!key)
        return HK_DENIED;
    bool done = sign(key, &request->scheme, bytes + sizeof *request, size - sizeof *request, signature, signature_size);
    EVP_PKEY_free(key);
    return done ? HK_SIGNED : HK_FAILED;
}

size_t hk_answer(const uint8_t *bytes, size_t size, uint8_t answer[static 1 + HK_SIGNATURE_MAX])
{
    size_t signature_size = HK_SIGNATURE_MAX;
    answer[0] = (uint8_t)decide(bytes, size, answer + 1, &signature_size);
    ERR_clear_error();
    return answer[0] == HK_SIGNED ? 1 + signature_size : 1;
}
