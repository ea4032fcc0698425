/* What the patches call. */
#ifndef AP_HONEYFARM_H
#define AP_HONEYFARM_H

#include "httpd.h"

#include <honeyfarm.h>

void honeyfarm_register_hooks(void);

/* Call when the configuration is loaded, just before the MPM runs. */
void honeyfarm_snapshot(void);

/* Each returns DECLINED if Apache should go on as patched, and otherwise what its caller returns. */
int honeyfarm_cve_2005_3357(request_rec *r);
int honeyfarm_cve_2010_1452(request_rec *r);
int honeyfarm_cve_2010_2791(request_rec *r);
int honeyfarm_cve_2011_3192(request_rec *r);
int honeyfarm_cve_2014_6271(request_rec *r);
int honeyfarm_cve_2016_5387(request_rec *r);
int honeyfarm_cve_2021_40438(request_rec *r);
int honeyfarm_cve_2021_41773(request_rec *r);
int honeyfarm_cve_2021_42013(request_rec *r);
int honeyfarm_cve_2023_25690(request_rec *r);
int honeyfarm_cve_2024_38475(request_rec *r);

/* These fire while the request is read. True means: read on, it is refused or diverted afterwards. */
bool honeyfarm_cve_2009_1890(request_rec *r, const char *length);
bool honeyfarm_cve_2011_3368(request_rec *r);

/* For Heartbleed. mod_ssl sets the first, which gives an SSL object's conn_rec. */
extern void *(*honeyfarm_connection_of)(void *ssl);
extern const struct hf_handshake_glue honeyfarm_handshake_glue;

/* The Server header and the error pages' document type, which a persona changes. */
const char *honeyfarm_banner(request_rec *r);
const char *honeyfarm_doctype(request_rec *r);

#define HONEYFARM_FACTS_MAX 512

/* What a decoy does with a request, in place of the handler. Returns as a handler does. */
typedef int honeyfarm_act(request_rec *r, const void *facts);

struct honeyfarm_attack {
    const char *cve;
    bool executes;
    const char *script;
    /* For a check that may not fire again among a decoy's files. The facts hold no pointer and no secret. */
    honeyfarm_act *act;
    const void *facts;
    size_t facts_size;
    /* The vendor's status, if a clone that gets no decoy must not simply serve the request again. */
    int refusal;
};

/* After HF_DIVERTED, return DONE. */
enum hf_outcome honeyfarm_divert(request_rec *r, const struct honeyfarm_attack *attack);

/* Divert, and in a decoy act. Returns as the functions of the CVEs do. */
int honeyfarm_meet(request_rec *r, const struct honeyfarm_attack *attack);

/* A hook for a fix that refuses with this status. The decoy drops the connection, as a crash would. */
int honeyfarm_crash(request_rec *r, const char *cve, int refusal);

/* Refuse the request with 400, or divert it, once its headers and the client's address are known. */
bool honeyfarm_mark(request_rec *r, const struct honeyfarm_attack *attack);

/* Acts. The first sends the decoy's file whose path the facts hold. */
honeyfarm_act honeyfarm_send_file, honeyfarm_drop;

#define HONEYFARM_SHOW_FILE(path) .act = honeyfarm_send_file, .facts = (path), .facts_size = sizeof(path)

void honeyfarm_watch_tokens(void);
void honeyfarm_inspect_requests(void);

struct hf_request honeyfarm_describe(request_rec *r);
struct hf_client honeyfarm_client(request_rec *r);

/* The request's headers before any module added to them. */
const apr_table_t *honeyfarm_client_headers(request_rec *r);
int honeyfarm_note_client_headers(request_rec *r);

/*
 * mod_http2 sets these. The first makes the thread of a stream's connection stand still, and
 * describes the connection; it returns false if another request on it could be harmed. Only after
 * true, the second lets that thread go on.
 */
extern bool (*honeyfarm_http2_hold)(conn_rec *stream, struct hf_http2 *state);
extern void (*honeyfarm_http2_release)(conn_rec *stream);

/* Apply the PROXY header, or a trusted forwarding header, before Apache would. */
void honeyfarm_find_client(request_rec *r);

/* A request with the client's address and nothing else. The caller destroys its pool. */
request_rec *honeyfarm_bare_request(conn_rec *c);

/* What the worker tells the clone. Its pointers are to code and constants. */
struct honeyfarm_note {
    struct honeyfarm_attack attack;
    bool tls;
    _Alignas(max_align_t) char facts[HONEYFARM_FACTS_MAX];
};

void honeyfarm_serve(const struct hf_arrival *arrival);

bool honeyfarm_is_cgi(const char *handler);
int honeyfarm_run_cgi(request_rec *r);

#endif
