/* Collects what is to be signed and how, and has the service sign it. */
#include "call.h"
#include "provider.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/params.h>
#include <openssl/rsa.h>
#include <stdbool.h>
#include <string.h>

struct signing {
    const struct hk_key *key;
    struct hk_scheme scheme;
    uint8_t *message;
    size_t size;
};

/* The text reaches the server's error log. */
static int fail(const char *why)
{
    ERR_raise_data(ERR_LIB_PROV, ERR_R_OPERATION_FAIL, "honeyfarm: %s", why);
    return 0;
}

static void *new_context(void *library, const char *properties)
{
    (void)library, (void)properties;
    return OPENSSL_zalloc(sizeof(struct signing));
}

static void free_context(struct signing *signing)
{
    OPENSSL_free(signing->message);
    OPENSSL_free(signing);
}

static void *copy_context(const struct signing *signing)
{
    struct signing *copy = OPENSSL_memdup(signing, sizeof *signing);
    if (copy && signing->message && !(copy->message = OPENSSL_memdup(signing->message, signing->size))) {
        OPENSSL_free(copy);
        return NULL;
    }
    return copy;
}

/* OpenSSL gives such a choice by number or by name. */
static bool means(const OSSL_PARAM *param, int number, const char *name)
{
    const char *text;
    int value;
    if (param->data_type == OSSL_PARAM_UTF8_STRING)
        return OSSL_PARAM_get_utf8_string_ptr(param, &text) && strcmp(text, name) == 0;
    return OSSL_PARAM_get_int(param, &value) && value == number;
}

static int set_params(struct signing *signing, const OSSL_PARAM params[])
{
    const OSSL_PARAM *padding = OSSL_PARAM_locate_const(params, OSSL_SIGNATURE_PARAM_PAD_MODE);
    const OSSL_PARAM *salt = OSSL_PARAM_locate_const(params, OSSL_SIGNATURE_PARAM_PSS_SALTLEN);
    if (padding) {
        bool pss = means(padding, RSA_PKCS1_PSS_PADDING, OSSL_PKEY_RSA_PAD_MODE_PSS);
        if (!pss && !means(padding, RSA_PKCS1_PADDING, OSSL_PKEY_RSA_PAD_MODE_PKCSV15))
            return fail("a key in custody signs with PKCS #1 or PSS padding only");
        signing->scheme.padding = pss ? HK_PSS : HK_USUAL;
    }
    if (salt && !means(salt, RSA_PSS_SALTLEN_DIGEST, OSSL_PKEY_RSA_PSS_SALT_LEN_DIGEST))
        return fail("a key in custody signs with a salt as long as the digest only");
    return 1;
}

static const OSSL_PARAM *settable_params(void *signing, void *library)
{
    static const OSSL_PARAM params[] = {
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_PAD_MODE, NULL, 0),
        OSSL_PARAM_utf8_string(OSSL_SIGNATURE_PARAM_PSS_SALTLEN, NULL, 0),
        OSSL_PARAM_END,
    };
    (void)signing, (void)library;
    return params;
}

static int begin(struct signing *signing, const char *digest, const struct hk_key *key, const OSSL_PARAM params[])
{
    OPENSSL_free(signing->message);
    *signing = (struct signing){.key = key ? key : signing->key};
    if (digest && OPENSSL_strlcpy(signing->scheme.digest, digest, sizeof signing->scheme.digest) >= sizeof signing->scheme.digest)
        return fail("no such digest");
    return signing->key && set_params(signing, params);
}

static int update(struct signing *signing, const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return 1;
    if (size > HK_MESSAGE_MAX - signing->size)
        return fail("a key in custody signs at most 32 KiB");
    uint8_t *grown = OPENSSL_realloc(signing->message, signing->size + size);
    if (!grown)
        return 0;
    memcpy(grown + signing->size, bytes, size);
    signing->message = grown;
    signing->size += size;
    return 1;
}

static int finish(struct signing *signing, uint8_t *signature, size_t *size, size_t room)
{
    if (!signature) {
        *size = (size_t)EVP_PKEY_get_size(signing->key->public);
        return 1;
    }
    *size = room;
    const char *fault = hk_call(&signing->key->handle, &signing->scheme, signing->message, signing->size, signature, size);
    return fault ? fail(fault) : 1;
}

const OSSL_DISPATCH hk_signature[] = {
    HK_FUNCTION(SIGNATURE_NEWCTX, new_context),
    HK_FUNCTION(SIGNATURE_FREECTX, free_context),
    HK_FUNCTION(SIGNATURE_DUPCTX, copy_context),
    HK_FUNCTION(SIGNATURE_SET_CTX_PARAMS, set_params),
    HK_FUNCTION(SIGNATURE_SETTABLE_CTX_PARAMS, settable_params),
    HK_FUNCTION(SIGNATURE_DIGEST_SIGN_INIT, begin),
    HK_FUNCTION(SIGNATURE_DIGEST_SIGN_UPDATE, update),
    HK_FUNCTION(SIGNATURE_DIGEST_SIGN_FINAL, finish),
    {0},
};
