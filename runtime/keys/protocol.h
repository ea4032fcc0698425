/*
 * What the provider and the key service exchange: one request and one answer on a connection to an abstract
 * SOCK_SEQPACKET socket. runtime/internal/keys and plugins/module_utils/key_handles.py know these layouts too.
 */
#ifndef HK_PROTOCOL_H
#define HK_PROTOCOL_H

#include <stdint.h>

#define HK_HANDLE_LABEL "HONEYFARM KEY HANDLE"

enum { HK_VERSION = 1, HK_MESSAGE_MAX = 32768, HK_SIGNATURE_MAX = 2048 };

/* The id is public. The token shows that the caller could read the key's handle. */
struct hk_claim {
    uint8_t version;
    uint8_t id[32];
    uint8_t token[32];
};

/* A PEM block that stands where a private key stood. The public key follows, as SubjectPublicKeyInfo. */
struct hk_handle {
    struct hk_claim claim;
    char socket[32];
};

enum hk_padding { HK_USUAL, HK_PSS };

struct hk_scheme {
    uint8_t padding;
    /* OpenSSL's name, or none for Ed25519. */
    char digest[30];
};

/* The whole message follows: the service hashes it, so nobody gets a raw private-key operation. */
struct hk_request {
    struct hk_claim claim;
    struct hk_scheme scheme;
};

/* An answer is one of these bytes, and after HK_SIGNED the signature. */
enum hk_status { HK_SIGNED, HK_MALFORMED, HK_DENIED, HK_FAILED, HK_UNREACHABLE };

#endif
