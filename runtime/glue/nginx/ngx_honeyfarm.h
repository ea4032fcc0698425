/* What the patches call. Include it after ngx_http.h. */
#ifndef NGX_HONEYFARM_H
#define NGX_HONEYFARM_H

#include <honeyfarm.h>

/* Each returns NGX_DECLINED if nginx should go on as patched, and otherwise what its caller returns. */
ngx_int_t ngx_honeyfarm_cve_2013_2028(ngx_http_request_t *r, ngx_buf_t *input);
ngx_int_t ngx_honeyfarm_cve_2017_7529(ngx_http_request_t *r);

/* Fires before the headers are read. True means: read on, it is refused or diverted afterwards. */
ngx_flag_t ngx_honeyfarm_cve_2009_2629(ngx_http_request_t *r);
ngx_int_t ngx_honeyfarm_meet_marked(ngx_http_request_t *r);

/* A hook for a fix that refuses with this status. The decoy drops the connection, as a crash would. */
ngx_int_t ngx_honeyfarm_crash(ngx_http_request_t *r, const char *cve, ngx_int_t refusal);

/* For Heartbleed. */
extern const struct hf_handshake_glue ngx_honeyfarm_handshake_glue;

/* A persona's Server header with its name and line end. False if this client gets the true one. */
ngx_flag_t ngx_honeyfarm_server_line(ngx_http_request_t *r, ngx_str_t *line);

/* Put a persona's error page and its closing lines in place of these. */
void ngx_honeyfarm_error_page(ngx_http_request_t *r, ngx_str_t *page, u_char **tail, size_t *tail_size);

/* Call once all filters are in place. */
void ngx_honeyfarm_add_persona_filter(void);

/* Run the phase that sets the client's address, for a request that has not got that far. */
void ngx_honeyfarm_find_client(ngx_http_request_t *r);
ngx_http_request_t *ngx_honeyfarm_begin_bare_request(ngx_connection_t *c);

ngx_int_t ngx_honeyfarm_watch_tokens(ngx_http_request_t *r);

/* The filter of signatures. */
ngx_int_t ngx_honeyfarm_inspect_head(ngx_http_request_t *r);
void ngx_honeyfarm_add_body_filter(void);

static inline struct hf_text ngx_honeyfarm_text(ngx_str_t string)
{
    return (struct hf_text){(const char *)string.data, string.len};
}

struct hf_request ngx_honeyfarm_describe(ngx_http_request_t *r);
struct hf_client ngx_honeyfarm_client(ngx_http_request_t *r);
void ngx_honeyfarm_let_go(void *connection);

/* While a request runs straight from its HEADERS frame: the input that follows that frame. */
extern ngx_str_t ngx_honeyfarm_http2_input;

/*
 * Runs in a clone on the replayed request and on each later one, once its headers are read, in place
 * of the check that fired in the worker. Returns NGX_DECLINED to serve it as usual, or a code to finalize it with.
 */
typedef ngx_int_t (*ngx_honeyfarm_act_pt)(ngx_http_request_t *r, const void *facts);

#define NGX_HONEYFARM_FACTS_MAX 512

typedef struct {
    const char *cve;
    /* The client's bytes after the head, if they are not those left in the header buffer. */
    ngx_str_t *pending;
    ngx_honeyfarm_act_pt act;
    /* What act needs to know of the real response. They hold no pointer and no secret. */
    const void *facts;
    size_t facts_size;
} ngx_honeyfarm_attack_t;

/* After HF_DIVERTED, finalize the request with HF_LOGGED_STATUS or NGX_ERROR. */
enum hf_outcome ngx_honeyfarm_divert(ngx_http_request_t *r, const ngx_honeyfarm_attack_t *attack);

/* What the worker tells the clone. Its pointers are to the configuration and to code. */
typedef struct {
    ngx_listening_t *listening;
    ngx_http_addr_conf_t *addr_conf;
    ngx_honeyfarm_act_pt act;
    _Alignas(max_align_t) u_char facts[NGX_HONEYFARM_FACTS_MAX];
} ngx_honeyfarm_note_t;

void ngx_honeyfarm_serve(const struct hf_arrival *arrival);

#endif
