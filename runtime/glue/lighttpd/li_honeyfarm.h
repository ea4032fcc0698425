/* What the patches call. */
#ifndef LI_HONEYFARM_H
#define LI_HONEYFARM_H

#include "first.h"

#include "base_decls.h"
#include "buffer.h"

#include <honeyfarm.h>

/* Call when the configuration is loaded, before the first connection. */
void honeyfarm_start(server *srv);

/* Call with an HTTP/1 request's head before it is parsed. */
void honeyfarm_saw_head(const request_st *r, const char *head, uint32_t size);

/* Call when an HTTP/2 request's headers are parsed. */
void honeyfarm_saw_http2_head(const request_st *r);

/* Set this before changing a request's headers. HTTP/2 heads are copied only from then on. */
extern bool honeyfarm_site_changes_headers;

/* The head as the client sent it, or nothing if another request's has taken its place. */
struct hf_text honeyfarm_head_of(const request_st *r);

/* mod_openssl sets this: it gives a connection's SSL object. */
extern void *(*honeyfarm_ssl_of)(const connection *con);

/* What a decoy does with a request once its head is parsed, if the check may not fire again there. */
typedef void honeyfarm_act(request_st *r);

struct honeyfarm_attack {
    const char *cve;
    /* The CGI program that the request would run. */
    const char *script;
    honeyfarm_act *act;
};

/* Divert the request if the CVE is armed, and in a decoy act. After HF_DIVERTED, return HANDLER_ERROR. */
enum hf_outcome honeyfarm_divert(request_st *r, const struct honeyfarm_attack *attack);

/* lighttpd's unit tests link patched files without the glue, so those files call it only if it is there. */
#define HONEYFARM_OPTIONAL __attribute__((weak))
#define HONEYFARM_CALL(hook, ...) (hook ? hook(__VA_ARGS__) : HF_PATCHED)

/* A hook for a fix that refuses. In a decoy it returns HF_VULNERABLE, for the old code to run. */
HONEYFARM_OPTIONAL enum hf_outcome honeyfarm_hook(request_st *r, const char *cve);

/* The same, but the decoy drops the connection, as a crash would. */
HONEYFARM_OPTIONAL enum hf_outcome honeyfarm_crash(request_st *r, const char *cve);

enum hf_outcome honeyfarm_cve_2011_4362(request_st *r, const char *credentials);
HONEYFARM_OPTIONAL enum hf_outcome honeyfarm_cve_2012_5533(request_st *r);
HONEYFARM_OPTIONAL enum hf_outcome honeyfarm_cve_2014_2323(request_st *r);
HONEYFARM_OPTIONAL enum hf_outcome honeyfarm_cve_2014_2324(request_st *r);
enum hf_outcome honeyfarm_cve_2014_6271(request_st *r);
handler_t honeyfarm_cve_2016_1000212(request_st *r);

#define HONEYFARM_HOST_CHECKS (HTTP_PARSEOPT_HOST_STRICT | HTTP_PARSEOPT_HOST_NORMALIZE)

/* Call when an HTTP/1 request's head is parsed, and when its document root has been chosen. */
void honeyfarm_meet_replay(request_st *r);
void honeyfarm_move_root(request_st *r);

/* For Heartbleed. mod_openssl sets the first, which gives an SSL object's connection. */
extern connection *(*honeyfarm_connection_of)(void *ssl);
extern const struct hf_handshake_glue honeyfarm_handshake_glue;

/* Give the request a persona's server tag, if it has one. */
void honeyfarm_set_banner(request_st *r);

/* Write a persona's error page for r->http_status in place of this one. */
void honeyfarm_error_page(request_st *r, buffer *page);

/* Call when a request's head is parsed, and when its body is about to be passed on. */
void honeyfarm_watch_head(const request_st *r);
HONEYFARM_OPTIONAL void honeyfarm_watch_body(const request_st *r);

/* The filter of signatures. Call when a request has its configuration, and when it is reset. */
handler_t honeyfarm_inspect_head(request_st *r);
HONEYFARM_OPTIONAL void honeyfarm_inspect_end(request_st *r);

static inline struct hf_text honeyfarm_text(const buffer *b)
{
    return b && b->used ? (struct hf_text){b->ptr, buffer_clen(b)} : (struct hf_text){"", 0};
}

struct hf_request honeyfarm_describe(const request_st *r);
struct hf_client honeyfarm_client(const request_st *r);
void honeyfarm_let_go(void *con);
void honeyfarm_log_id(request_st *r, const char *id);

/* What the worker tells the clone. It points only at start-up memory and code. */
struct honeyfarm_note {
    server *srv;
    const struct server_socket *socket;
    bool executes, tls;
    const char *cve;
    honeyfarm_act *act;
};

void honeyfarm_serve(const struct hf_arrival *arrival);

#endif
