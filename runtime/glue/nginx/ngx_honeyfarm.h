/* What the patches call. Include it after ngx_http.h. */
#ifndef NGX_HONEYFARM_H
#define NGX_HONEYFARM_H

#include <honeyfarm.h>

/* Each returns NGX_DECLINED if nginx should go on as patched, and otherwise what its caller returns. */
ngx_int_t ngx_honeyfarm_cve_2013_2028(ngx_http_request_t *r, ngx_buf_t *input);
ngx_int_t ngx_honeyfarm_cve_2017_7529(ngx_http_request_t *r);

/* While a request runs straight from its HEADERS frame: the input that follows that frame. */
extern ngx_str_t ngx_honeyfarm_http2_input;

/*
 * Runs in a clone on the replayed request, once its headers are read, in place of the check that
 * fired in the worker. Returns NGX_DECLINED to serve it as usual, or a code to finalize it with.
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
