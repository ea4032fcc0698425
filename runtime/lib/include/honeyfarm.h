/*
 * What a honey-patched server calls. docs/architecture.md follows one attack through these
 * functions, and runtime/PROTOCOL.md describes what they say to the agent.
 */
#ifndef HONEYFARM_H
#define HONEYFARM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/types.h>

#define HF_API __attribute__((visibility("default")))

#define HF_ID_SIZE 17
#define HF_HEAD_MAX (64 * 1024)
#define HF_NOTE_MAX 1024

/* Where a decoy keeps the invented content of its answers. */
#define HF_HONEY_DIR "/srv/intranet"
#define HF_HONEY_PAGE "/var/www/html/index.html"

/* What the access log shows for a request that the worker gave away. */
#define HF_LOGGED_STATUS 499

struct hf_text {
    const char *data;
    size_t len;
};

/*
 * A connection whose bytes only the server can decode. These run in a fork of the worker in which
 * every descriptor but the client's is closed.
 */
struct hf_stream {
    /* Never blocks: returns -1 with EAGAIN when nothing is there, and 0 at the end. */
    ssize_t (*read)(void *data, void *buffer, size_t size);
    /* Writes all, or returns false. May block. */
    bool (*write)(void *data, const void *buffer, size_t size);
    void (*close)(void *data);
    void *data;
};

/* An HTTP/2 connection on which the diverted stream is the only one, and no output is waiting. */
struct hf_http2 {
    uint32_t stream;
    /* What the server may still send, and the client's SETTINGS_INITIAL_WINDOW_SIZE. */
    int64_t connection_window, stream_window, initial_window;
    /* Input that the server has read but not parsed, from the start of a frame. */
    struct hf_text frames;
    /* The request's body so far, whether more will come, and whether the head gives its length. */
    struct hf_text body;
    bool body_open, body_sized;
};

/* What a clone is told about its connection. */
struct hf_arrival {
    int fd;
    struct sockaddr_storage source;
    struct sockaddr_storage local;
    /* The request's note. A pointer in it is good only if it points at start-up memory. */
    _Alignas(max_align_t) char note[HF_NOTE_MAX];
};

/* Who asks, and where. The operator's rules are matched against this. */
struct hf_client {
    const struct sockaddr *source;
    const struct sockaddr *local;
    struct hf_text host;
};

struct hf_request {
    const char *cve;
    int fd;
    struct hf_client client;
    struct hf_text method, url, user_agent;

    /* The request as the client sent it (none if it is not HTTP), and what the server has read beyond the head. */
    struct hf_text head, pending;

    bool executes;
    const char *script;
    bool tls, multiplexed;

    /* Leave read NULL if fd carries plain bytes. */
    struct hf_stream stream;
    /* For HTTP/2, in place of pending. The head is in the form of HTTP/1, with no Transfer-Encoding. */
    const struct hf_http2 *http2;

    /* If set, the reason why this request cannot be diverted. */
    const char *uncovered;

    /*
     * Runs in the clone, whose memory is as hf_snapshot() saw it: serve arrival->fd as a new plain
     * HTTP/1 connection. The request arrives there again. The process ends when this returns.
     */
    void (*serve)(const struct hf_arrival *arrival);
    const void *note;
    size_t note_size;

    /* Optional: runs in the worker after the fork, while fd is still the client's, to stop watching it. */
    void (*let_go)(void *connection);
    void *connection;

    /* Set by hf_divert(), for the access log. */
    char id[HF_ID_SIZE];
};

enum hf_outcome {
    /* Go on as the vendor's fix does. */
    HF_PATCHED,
    /* The connection is gone, and fd is now a dead socket: log the request and close. */
    HF_DIVERTED,
    /* This is a confined clone: act as the unpatched server would. */
    HF_VULNERABLE,
};

enum hf_role {
    HF_WORKER,
    /* A clone that has confirmed that it is confined. */
    HF_IN_DECOY,
    /* A clone that got no decoy, and answers one request as the patched server. */
    HF_REFUSING,
};

/*
 * Record the process's memory as it is now, less its secrets; every clone is rewound to this.
 * Call it once the configuration is loaded, from the main thread, in the worker or in the process
 * that forks it. After hf_serving() it only discards the old snapshot, and nothing is diverted.
 */
HF_API void hf_snapshot(void);

/* Say that this process is about to see clients. */
HF_API void hf_serving(void);

/*
 * Name a secret of 8 bytes or more that the server keeps outside OpenSSL's heap. The bytes are
 * copied, and later snapshots replace them wherever they occur.
 */
HF_API void hf_secret(const void *secret, size_t size);

HF_API enum hf_role hf_role(void);

/* Whether the CVE is armed or observed for anyone. It reads a file: test the trigger first. */
HF_API bool hf_armed(const char *cve);

/* Act on a request that tripped the check of request->cve. A worker forks, and never waits for the agent. */
HF_API enum hf_outcome hf_divert(struct hf_request *request) __attribute__((warn_unused_result));

/*
 * Call before starting a program. In a decoy it waits until the clone is under the decoy's limits,
 * or ends the clone if programs may not run there. Elsewhere it does nothing.
 */
HF_API void hf_before_program(void);

/* In a decoy, act out a crash (0) or a hang: take in what the client sends for this long, and exit. */
HF_API _Noreturn void hf_drop_after(int milliseconds);

/* In a decoy, read the start of one of its files. Returns the size read, which is 0 if there is none. */
HF_API size_t hf_read_invented(const char *path, void *buffer, size_t size);

/* Whether hf_banner() is worth calling. Both are cheap enough for every response. */
HF_API bool hf_has_persona(void);

/* The Server header for this client, or nothing for the true one. It lasts until this thread's next call. */
HF_API struct hf_text hf_banner(const struct hf_client *client);

#define HF_TOKEN_SIZE 24
/* How much of the start of a request's body is searched for a honeytoken. */
#define HF_TOKEN_BODY_MAX 8192

/* Whether hf_find_token() is worth calling. Both are cheap enough for every request. */
HF_API bool hf_watches_tokens(void);

/* Copy what looks like a honeytoken out of a URL, a header's value (Basic credentials too) or a body. */
HF_API bool hf_find_token(struct hf_text text, char token[HF_TOKEN_SIZE]);

/* Tell the agent, which checks it. Only the request's client, method, url, user_agent and tls count. */
HF_API void hf_report_token(struct hf_request *request, const char token[HF_TOKEN_SIZE]);

/* How a server describes a connection that is still in its TLS handshake. Each is given the SSL object. */
struct hf_handshake_glue {
    /* Returns the socket, or -1. */
    int (*describe)(void *ssl, struct sockaddr_storage *source, struct sockaddr_storage *local);
    /* As in struct hf_request. */
    void (*let_go)(void *ssl);
    /* The connection is gone, and the handshake is about to fail: write the access log's line. */
    void (*log)(void *ssl, const char *id);
};

/* The honey-patch for Heartbleed, for one of the server's contexts (an SSL_CTX *). */
HF_API void hf_heartbleed_watch(void *context, const struct hf_handshake_glue *glue);

/* The first ".." of a URL whose path climbs above the root, plainly or with encoded dots. Otherwise NULL. */
HF_API const char *hf_find_climb(struct hf_text url, bool must_be_encoded);

/* Whether a header's value is a host name, an address or a URL. */
HF_API bool hf_names_a_host(const char *value);

/* The stream of an OpenSSL connection (an SSL *) that reads and writes its socket directly. */
HF_API struct hf_stream hf_tls_stream(void *ssl);

/* Whether a header's value opens as bash's exported functions do. */
static inline bool hf_is_shell_function(const char *value)
{
    return value[0] == '(' && value[1] == ')' && value[2] == ' ' && value[3] == '{';
}

#endif
