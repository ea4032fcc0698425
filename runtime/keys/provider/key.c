/* A key that answers every public question from its public half. */
#include "provider.h"

#include <openssl/x509.h>
#include <string.h>

struct hk_key *hk_key_parse(OSSL_LIB_CTX *library, const uint8_t *bytes, size_t size)
{
    struct hk_key *key = size > sizeof key->handle ? OPENSSL_zalloc(sizeof *key) : NULL;
    if (!key)
        return NULL;
    memcpy(&key->handle, bytes, sizeof key->handle);
    bytes += sizeof key->handle;
    if (key->handle.claim.version == HK_VERSION)
        key->public = d2i_PUBKEY_ex(NULL, &bytes, (long)(size - sizeof key->handle), library, NULL);
    if (key->public)
        return key;
    hk_key_free(key);
    return NULL;
}

void hk_key_free(struct hk_key *key)
{
    if (key)
        EVP_PKEY_free(key->public);
    OPENSSL_clear_free(key, sizeof *key);
}

/* Takes the key over from the decoder. */
static void *load(const void *reference, size_t size)
{
    struct hk_reference *held = (struct hk_reference *)reference;
    if (size != sizeof *held)
        return NULL;
    struct hk_key *key = held->key;
    held->key = NULL;
    return key;
}

static int has(const void *key, int selection)
{
    (void)selection;
    return key != NULL;
}

static int get_params(struct hk_key *key, OSSL_PARAM params[])
{
    return EVP_PKEY_get_params(key->public, params);
}

/* This is how OpenSSL compares the key with a certificate. */
static int export(struct hk_key *key, int selection, OSSL_CALLBACK *deliver, void *receiver)
{
    return !(selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY) && EVP_PKEY_export(key->public, selection, deliver, receiver);
}

/* OpenSSL wants these lists to exist, and does not consult them. */
static const OSSL_PARAM unlisted[] = {OSSL_PARAM_END};

static const OSSL_PARAM *gettable_params(void *library)
{
    (void)library;
    return unlisted;
}

static const OSSL_PARAM *export_types(int selection)
{
    (void)selection;
    return unlisted;
}

static const char *operation_name(int operation)
{
    return operation == OSSL_OP_SIGNATURE ? HK_SIGNATURE_NAME : NULL;
}

const OSSL_DISPATCH hk_key_management[] = {
    HK_FUNCTION(KEYMGMT_LOAD, load),
    HK_FUNCTION(KEYMGMT_FREE, hk_key_free),
    HK_FUNCTION(KEYMGMT_HAS, has),
    HK_FUNCTION(KEYMGMT_GET_PARAMS, get_params),
    HK_FUNCTION(KEYMGMT_GETTABLE_PARAMS, gettable_params),
    HK_FUNCTION(KEYMGMT_EXPORT, export),
    HK_FUNCTION(KEYMGMT_EXPORT_TYPES, export_types),
    HK_FUNCTION(KEYMGMT_QUERY_OPERATION_NAME, operation_name),
    {0},
};
