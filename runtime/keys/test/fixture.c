#include "fixture.h"

#include "check.h"

#include <openssl/pem.h>

void write_handle(BIO *out, const struct hk_handle *handle, EVP_PKEY *key)
{
    uint8_t bytes[4096], *end = bytes + sizeof *handle;
    memcpy(bytes, handle, sizeof *handle);
    CHECK(i2d_PUBKEY(key, &end) > 0 && PEM_write_bio(out, HK_HANDLE_LABEL, "", bytes, end - bytes));
}

void deposit(const struct hk_handle *handle, EVP_PKEY *key)
{
    char name[80];
    for (size_t i = 0; i < sizeof handle->claim.id; i++)
        sprintf(name + 2 * i, "%02x.pem", handle->claim.id[i]);
    BIO *file = BIO_new_file(name, "w");
    write_handle(file, handle, key);
    CHECK(PEM_write_bio_PrivateKey(file, key, NULL, NULL, 0, NULL, NULL));
    BIO_free(file);
}
