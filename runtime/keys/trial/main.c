/* Usage: try-key FILE. Reads the file as a server does, has its key sign, and checks that with its certificate. */
#include <err.h>
#include <openssl/err.h>
#include <openssl/pem.h>

static _Noreturn void fail(const char *path, const char *step)
{
    const char *detail = "";
    ERR_peek_error_data(&detail, NULL);
    errx(1, "%s %s%s%s", path, step, *detail ? ": " : "", detail);
}

int main(int argc, char **argv)
{
    static const unsigned char message[] = "honeyfarm trial";
    unsigned char signature[2048];
    size_t size = sizeof signature;
    if (argc != 2)
        errx(2, "give one PEM file with a certificate and its key or handle");

    BIO *file = BIO_new_file(argv[1], "r");
    if (!file)
        err(1, "%s", argv[1]);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(file, NULL, NULL, "");
    if (!key)
        fail(argv[1], "has no key that OpenSSL can read, which for a handle takes the provider in openssl.cnf");
    X509 *certificate = BIO_reset(file) >= 0 ? PEM_read_bio_X509(file, NULL, NULL, NULL) : NULL;
    if (!certificate)
        fail(argv[1], "has no certificate");

    EVP_MD_CTX *signing = EVP_MD_CTX_new(), *checking = EVP_MD_CTX_new();
    ERR_clear_error();
    if (EVP_DigestSignInit(signing, NULL, NULL, NULL, key) <= 0
        || EVP_DigestSign(signing, signature, &size, message, sizeof message) <= 0)
        fail(argv[1], "does not sign");
    if (EVP_DigestVerifyInit(checking, NULL, NULL, NULL, X509_get0_pubkey(certificate)) <= 0
        || EVP_DigestVerify(checking, signature, size, message, sizeof message) != 1)
        fail(argv[1], "has a key that is not its certificate's");
    puts("the key signs");
}
