#include "provider.h"

#include <openssl/core_names.h>
#include <openssl/params.h>

#define PROPERTIES "provider=honeyfarm"
#define FOR_EACH_KIND(properties, functions)                                                          \
    {"RSA:rsaEncryption", properties, functions, NULL}, {"EC:id-ecPublicKey", properties, functions, NULL}, \
        {"ED25519", properties, functions, NULL}

static const OSSL_ALGORITHM *query_operation(void *library, int operation, int *no_cache)
{
    static const OSSL_ALGORITHM decoders[] = {FOR_EACH_KIND(PROPERTIES ",input=pem", hk_decoder), {0}},
                                managers[] = {FOR_EACH_KIND(PROPERTIES, hk_key_management), {0}},
                                signatures[] = {{HK_SIGNATURE_NAME, PROPERTIES, hk_signature, NULL}, {0}};
    (void)library;
    *no_cache = 0;
    return operation == OSSL_OP_DECODER     ? decoders
           : operation == OSSL_OP_KEYMGMT   ? managers
           : operation == OSSL_OP_SIGNATURE ? signatures
                                            : NULL;
}

static int get_params(void *library, OSSL_PARAM params[])
{
    (void)library;
    OSSL_PARAM *name = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_NAME);
    OSSL_PARAM *status = OSSL_PARAM_locate(params, OSSL_PROV_PARAM_STATUS);
    return (!name || OSSL_PARAM_set_utf8_ptr(name, "honeyfarm key custody")) && (!status || OSSL_PARAM_set_int(status, 1));
}

__attribute__((visibility("default"))) int OSSL_provider_init(const OSSL_CORE_HANDLE *core, const OSSL_DISPATCH *in,
                                                              const OSSL_DISPATCH **out, void **library)
{
    static const OSSL_DISPATCH functions[] = {
        HK_FUNCTION(PROVIDER_QUERY_OPERATION, query_operation),
        HK_FUNCTION(PROVIDER_GET_PARAMS, get_params),
        HK_FUNCTION(PROVIDER_TEARDOWN, OSSL_LIB_CTX_free),
        {0},
    };
    *out = functions;
    /* Public keys live in a library context of their own, which never calls back into this provider. */
    *library = OSSL_LIB_CTX_new_from_dispatch(core, in);
    return *library != NULL;
}
