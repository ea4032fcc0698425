/* Lets PEM_read_bio_PrivateKey() read a handle, so that a server needs no change. */
#include "provider.h"

#include <openssl/core_names.h>
#include <openssl/core_object.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>

static void *new_context(void *library)
{
    return library;
}

static void free_context(void *library)
{
    (void)library;
}

static int does_selection(void *library, int selection)
{
    (void)library;
    return selection == 0 || (selection & OSSL_KEYMGMT_SELECT_PRIVATE_KEY);
}

/* Takes one block of any kind, as OpenSSL's own decoder does: callers go on from where it ended. */
static struct hk_key *read_block(OSSL_LIB_CTX *library, OSSL_CORE_BIO *input)
{
    struct hk_key *key = NULL;
    char *label = NULL, *headers = NULL;
    uint8_t *bytes = NULL;
    long size = 0;
    BIO *bio = BIO_new_from_core_bio(library, input);
    ERR_set_mark();
    /* The block may be somebody's real key, and this flag has each copy wiped. */
    if (bio && PEM_read_bio_ex(bio, &label, &headers, &bytes, &size, PEM_FLAG_SECURE | PEM_FLAG_EAY_COMPATIBLE)
        && strcmp(label, HK_HANDLE_LABEL) == 0)
        key = hk_key_parse(library, bytes, (size_t)size);
    ERR_pop_to_mark();
    OPENSSL_secure_free(label);
    OPENSSL_secure_free(headers);
    OPENSSL_secure_clear_free(bytes, (size_t)size);
    BIO_free(bio);
    return key;
}

static int decode(void *library, OSSL_CORE_BIO *input, int selection, OSSL_CALLBACK *deliver, void *receiver,
                  OSSL_PASSPHRASE_CALLBACK *ask, void *asked)
{
    (void)selection, (void)ask, (void)asked;
    struct hk_reference found = {.key = read_block(library, input)};
    /* Success with nothing delivered lets the next decoder try. */
    if (!found.key)
        return 1;
    int type = OSSL_OBJECT_PKEY;
    OSSL_PARAM object[] = {
        OSSL_PARAM_construct_int(OSSL_OBJECT_PARAM_TYPE, &type),
        OSSL_PARAM_construct_utf8_string(OSSL_OBJECT_PARAM_DATA_TYPE, (char *)EVP_PKEY_get0_type_name(found.key->public), 0),
        OSSL_PARAM_construct_octet_string(OSSL_OBJECT_PARAM_REFERENCE, &found, sizeof found),
        OSSL_PARAM_END,
    };
    int delivered = deliver(object, receiver);
    hk_key_free(found.key);
    return delivered;
}

const OSSL_DISPATCH hk_decoder[] = {
    HK_FUNCTION(DECODER_NEWCTX, new_context),
    HK_FUNCTION(DECODER_FREECTX, free_context),
    HK_FUNCTION(DECODER_DOES_SELECTION, does_selection),
    HK_FUNCTION(DECODER_DECODE, decode),
    {0},
};
