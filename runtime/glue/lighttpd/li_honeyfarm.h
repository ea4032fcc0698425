/* What the patches call. */
#ifndef LI_HONEYFARM_H
#define LI_HONEYFARM_H

#include "first.h"

#include "base_decls.h"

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

/* Weak, because lighttpd's unit tests link patched files without the glue. */
__attribute__((weak)) enum hf_outcome honeyfarm_offer(request_st *r, const char *cve, const char *script);

/*
 * Divert the request if the CVE is armed; script is the CGI program that it would run, or NULL.
 * After HF_DIVERTED, return HANDLER_ERROR.
 */
static inline enum hf_outcome honeyfarm_divert(request_st *r, const char *cve, const char *script)
{
    return honeyfarm_offer ? honeyfarm_offer(r, cve, script) : HF_PATCHED;
}

enum hf_outcome honeyfarm_cve_2014_6271(request_st *r);

/* What the worker tells the clone. Both point at start-up memory. */
struct honeyfarm_note {
    server *srv;
    const struct server_socket *socket;
    bool executes;
};

void honeyfarm_serve(const struct hf_arrival *arrival);

#endif
