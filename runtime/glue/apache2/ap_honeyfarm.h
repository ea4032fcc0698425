/* What the patches call. */
#ifndef AP_HONEYFARM_H
#define AP_HONEYFARM_H

#include "httpd.h"

#include <honeyfarm.h>

void honeyfarm_register_hooks(void);

/* Call when the configuration is loaded, just before the MPM runs. */
void honeyfarm_snapshot(void);

/* Each returns DECLINED if Apache should go on as patched, and otherwise what its caller returns. */
int honeyfarm_cve_2011_3192(request_rec *r);
int honeyfarm_cve_2014_6271(request_rec *r);
int honeyfarm_cve_2021_41773(request_rec *r);

#define HONEYFARM_FACTS_MAX 512

struct honeyfarm_attack {
    const char *cve;
    bool executes;
    const char *script;
    /*
     * For a check that would not fire again among a decoy's files: runs there on the replayed
     * request in place of the handler, with facts that hold no pointer and no secret.
     */
    int (*act)(request_rec *r, const void *facts);
    const void *facts;
    size_t facts_size;
};

/* After HF_DIVERTED, return DONE. */
enum hf_outcome honeyfarm_divert(request_rec *r, const struct honeyfarm_attack *attack);

/* The request's headers before any module added to them. */
const apr_table_t *honeyfarm_client_headers(request_rec *r);

/*
 * mod_http2 sets these. The first makes the thread of a stream's connection stand still, and
 * describes the connection; it returns false if another request on it could be harmed. Only after
 * true, the second lets that thread go on.
 */
extern bool (*honeyfarm_http2_hold)(conn_rec *stream, struct hf_http2 *state);
extern void (*honeyfarm_http2_release)(conn_rec *stream);

/* What the worker tells the clone. */
struct honeyfarm_note {
    bool executes;
    int (*act)(request_rec *r, const void *facts);
    _Alignas(max_align_t) char facts[HONEYFARM_FACTS_MAX];
};

void honeyfarm_serve(const struct hf_arrival *arrival);

bool honeyfarm_is_cgi(const char *handler);
int honeyfarm_run_cgi(request_rec *r);

#endif
