/* The provider and the service's answers, through OpenSSL's own interface and a real socket. */
#include "check.h"
#include "fixture.h"
#include "service/answer.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/provider.h>
#include <openssl/rsa.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

static const uint8_t message[HK_MESSAGE_MAX + 1] = "to be signed";
static OSSL_LIB_CTX *server;
static int listener;
static _Atomic int calls, to_drop;
static pthread_mutex_t answering = PTHREAD_MUTEX_INITIALIZER;
static struct hk_handle handle = {.claim = {.version = HK_VERSION, .token = "token"}};

static void *serve(void *unused)
{
    static uint8_t request[2 * HK_MESSAGE_MAX], answer[1 + HK_SIGNATURE_MAX];
    for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd)) {
        ssize_t got = recv(fd, request, sizeof request, 0);
        calls++;
        pthread_mutex_lock(&answering);
        if (to_drop > 0)
            to_drop--;
        else
            send(fd, answer, hk_answer(request, (size_t)got, answer), MSG_NOSIGNAL);
        pthread_mutex_unlock(&answering);
    }
    return unused;
}

static EVP_PKEY *load(const struct hk_handle *which, EVP_PKEY *real)
{
    BIO *text = BIO_new(BIO_s_mem());
    write_handle(text, which, real);
    EVP_PKEY *key = PEM_read_bio_PrivateKey_ex(text, NULL, NULL, NULL, server, NULL);
    BIO_free(text);
    CHECK(key);
    return key;
}

static bool set_pss(EVP_PKEY_CTX *options)
{
    return EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) > 0
        && EVP_PKEY_CTX_set_rsa_pss_saltlen(options, RSA_PSS_SALTLEN_DIGEST) > 0;
}

/* Returns whether there is a signature. If there is, the real key must accept it. */
static bool signs(EVP_PKEY *key, EVP_PKEY *real, const char *digest, bool pss, size_t size)
{
    uint8_t signature[HK_SIGNATURE_MAX];
    size_t length = sizeof signature;
    EVP_PKEY_CTX *options;
    EVP_MD_CTX *signing = EVP_MD_CTX_new(), *checking = EVP_MD_CTX_new();
    ERR_clear_error();
    CHECK(EVP_DigestSignInit_ex(signing, &options, digest, server, NULL, key, NULL) > 0 && (!pss || set_pss(options)));
    bool done = EVP_DigestSign(signing, signature, &length, message, size) > 0;
    if (done) {
        CHECK(EVP_DigestVerifyInit_ex(checking, &options, digest, NULL, NULL, real, NULL) > 0 && (!pss || set_pss(options)));
        CHECK(EVP_DigestVerify(checking, signature, length, message, size) == 1);
    }
    EVP_MD_CTX_free(signing);
    EVP_MD_CTX_free(checking);
    return done;
}

static bool refuses(EVP_PKEY *key, const char *digest, size_t size, const char *why)
{
    const char *text = "";
    return !signs(key, NULL, digest, false, size) && ERR_peek_error_data(&text, NULL) && strstr(text, why);
}

static void test_kind(EVP_PKEY *real, const char *digest)
{
    handle.claim.id[0]++;
    deposit(&handle, real);
    EVP_PKEY *key = load(&handle, real);
    CHECK(EVP_PKEY_eq(real, key) == 1 && EVP_PKEY_get_bits(key) == EVP_PKEY_get_bits(real));
    CHECK(signs(key, real, digest, false, 0) && signs(key, real, digest, false, HK_MESSAGE_MAX));
    CHECK(!EVP_PKEY_is_a(real, "RSA") || signs(key, real, digest, true, 130));
    CHECK(refuses(key, digest, HK_MESSAGE_MAX + 1, "at most"));

    struct hk_handle forged = handle;
    forged.claim.token[31] ^= 1;
    EVP_PKEY *other = load(&forged, real);
    CHECK(refuses(other, digest, 130, "no such key"));
    EVP_PKEY_free(other);

    /* Real keys are read as ever. */
    BIO *text = BIO_new(BIO_s_mem());
    CHECK(PEM_write_bio_PrivateKey(text, real, NULL, NULL, 0, NULL, NULL));
    other = PEM_read_bio_PrivateKey_ex(text, NULL, NULL, NULL, server, NULL);
    int before = calls;
    CHECK(other && signs(other, real, digest, false, 130) && calls == before);
    BIO_free(text);
    EVP_PKEY_free(other);
    EVP_PKEY_free(key);
    EVP_PKEY_free(real);
}

static void test_faults(EVP_PKEY *real)
{
    handle.claim.id[0]++;
    deposit(&handle, real);
    EVP_PKEY *key = load(&handle, real);

    to_drop = 2;
    CHECK(signs(key, real, NULL, false, 130));
    to_drop = 3;
    CHECK(refuses(key, NULL, 130, "hung up"));

    /* A hung service is waited for once. */
    int before = calls;
    pthread_mutex_lock(&answering);
    for (int i = 0; i < 20; i++)
        CHECK(refuses(key, NULL, 130, "does not answer"));
    pthread_mutex_unlock(&answering);
    for (int i = 0; !signs(key, real, NULL, false, 130); i++)
        CHECK(i < 1000 && usleep(10000) == 0);
    CHECK(calls == before + 2);

    shutdown(listener, SHUT_RDWR);
    CHECK(refuses(key, NULL, 130, "not listening"));
    EVP_PKEY_free(key);
    EVP_PKEY_free(real);
}

int main(void)
{
    pthread_t service;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = sprintf(handle.socket, "honeyfarm-test-%d", getpid());
    strcpy(address.sun_path + 1, handle.socket);
    listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    CHECK(bind(listener, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + 1 + length) == 0);
    CHECK(listen(listener, 64) == 0 && pthread_create(&service, NULL, serve, NULL) == 0);

    server = OSSL_LIB_CTX_new();
    CHECK(OSSL_PROVIDER_add_builtin(server, "honeyfarm", OSSL_provider_init));
    OSSL_PROVIDER *usual = OSSL_PROVIDER_load(server, "default"), *ours = OSSL_PROVIDER_load(server, "honeyfarm");

    test_kind(EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)2048), "SHA256");
    test_kind(EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256"), "SHA256");
    test_kind(EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-384"), "SHA384");
    test_kind(EVP_PKEY_Q_keygen(NULL, NULL, "ED25519"), NULL);
    test_faults(EVP_PKEY_Q_keygen(NULL, NULL, "ED25519"));

    CHECK(pthread_join(service, NULL) == 0 && OSSL_PROVIDER_unload(ours) && OSSL_PROVIDER_unload(usual));
    OSSL_LIB_CTX_free(server);
}
