/*
 * CVE-2014-0160, Heartbleed. OpenSSL has no heartbeats any more, and stays unpatched here. For a
 * client that offers the extension, the server accepts it and watches the record that comes next.
 */
#include "heartbeat.h"
#include "policy.h"

#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>

#define CVE "CVE-2014-0160"

enum { HEARTBEAT_EXTENSION = 15, PEER_ALLOWED_TO_SEND = 1, SEEN_MAX = 512 };

struct watch {
    SSL *ssl;
    const struct hf_handshake_glue *glue;
    struct sockaddr_storage source, local;
    int fd;
    size_t seen_size;
    unsigned char seen[SEEN_MAX];
};

static struct hf_client client_of(const struct watch *watch)
{
    const char *name = SSL_get_servername(watch->ssl, TLSEXT_NAMETYPE_host_name);
    return (struct hf_client){
        (const struct sockaddr *)&watch->source, (const struct sockaddr *)&watch->local, {name, name ? strlen(name) : 0}};
}

static void divert(struct watch *watch)
{
    struct hf_request request = {
        .cve = CVE,
        .fd = watch->fd,
        .client = client_of(watch),
        .pending = {(const char *)watch->seen, watch->seen_size},
        .tls = true,
        .serve = hf_heartbeat_serve,
        .let_go = watch->glue->let_go,
        .connection = watch->ssl,
    };
    if (hf_divert(&request) == HF_DIVERTED)
        watch->glue->log(watch->ssl, request.id);
}

static long watch_reads(BIO *bio, int operation, const char *bytes, size_t size, int argi, long argl, int result, size_t *done)
{
    struct watch *watch = (struct watch *)BIO_get_callback_arg(bio);
    (void)size, (void)argi, (void)argl;
    if (operation == (BIO_CB_READ | BIO_CB_RETURN) && result > 0) {
        size_t kept = *done < SEEN_MAX - watch->seen_size ? *done : SEEN_MAX - watch->seen_size;
        memcpy(watch->seen + watch->seen_size, bytes, kept);
        watch->seen_size += kept;
        if (watch->seen_size < HF_HEARTBEAT_START)
            return result;
        if (kept == *done && hf_heartbeat_overreaches(watch->seen))
            divert(watch);
    } else if (operation != BIO_CB_FREE) {
        return result;
    }
    BIO_set_callback_ex(bio, NULL);
    free(watch);
    return result;
}

/* OpenSSL calls this only for a client that offered the extension, and not for TLS 1.3. */
static int accept_extension(SSL *ssl, unsigned type, unsigned context, const unsigned char **out, size_t *size,
                            X509 *certificate, size_t chain_index, int *alert, void *glue)
{
    static const unsigned char mode = PEER_ALLOWED_TO_SEND;
    struct hf_policy policy;
    BIO *input = SSL_get_rbio(ssl);
    (void)type, (void)context, (void)certificate, (void)chain_index, (void)alert;

    hf_policy_read(&policy);
    if (hf_policy_state(&policy, CVE, NULL, (struct hf_text){"", 0}) == HF_OFF || BIO_get_callback_ex(input)
        || SSL_total_renegotiations(ssl))
        return 0;
    struct watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return 0;
    watch->ssl = ssl;
    watch->glue = glue;
    watch->fd = watch->glue->describe(ssl, &watch->source, &watch->local);
    if (watch->fd < 0) {
        free(watch);
        return 0;
    }
    BIO_set_callback_arg(input, (char *)watch);
    BIO_set_callback_ex(input, watch_reads);

    struct hf_client client = client_of(watch);
    *out = &mode;
    *size = sizeof mode;
    return hf_policy_state(&policy, CVE, &client, (struct hf_text){"", 0}) == HF_ARMED;
}

void hf_heartbleed_watch(void *context, const struct hf_handshake_glue *glue)
{
    SSL_CTX_add_custom_ext(context, HEARTBEAT_EXTENSION, SSL_EXT_CLIENT_HELLO | SSL_EXT_TLS1_2_SERVER_HELLO,
                           accept_extension, NULL, (void *)(uintptr_t)glue, NULL, NULL);
}
