/* Shows each request to the filter: its head before the first rewrite, and its body as that is read. */
#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include <honeyfarm_filter.h>

#include "ngx_honeyfarm.h"

/* It hangs on the request's pool, since an internal redirect clears the modules' contexts. */
typedef struct {
    ngx_http_request_t *request;
    struct hf_inspection *inspection;
} watch_t;

static ngx_http_request_body_filter_pt next_body_filter;

static void end_watch(void *data)
{
    watch_t *watch = data;
    ngx_http_request_t *r = watch->request;
    hf_inspect_end(watch->inspection, (int)(r->err_status ? r->err_status : r->headers_out.status));
}

static struct hf_inspection *inspection_of(ngx_http_request_t *r)
{
    for (ngx_pool_cleanup_t *cleanup = r->pool->cleanup; cleanup; cleanup = cleanup->next)
        if (cleanup->handler == end_watch)
            return ((watch_t *)cleanup->data)->inspection;
    return NULL;
}

static ngx_int_t inspect_body(ngx_http_request_t *r, ngx_chain_t *in)
{
    struct hf_inspection *inspection = inspection_of(r);
    for (ngx_chain_t *link = in; inspection && link; link = link->next) {
        const ngx_buf_t *b = link->buf;
        struct hf_request request = ngx_honeyfarm_describe(r);
        if (hf_inspect_body(inspection, &request, (struct hf_text){(char *)b->pos, (size_t)(b->last - b->pos)}, b->last_buf) == HF_BLOCK)
            return HF_BLOCKED_STATUS;
    }
    return next_body_filter(r, in);
}

void ngx_honeyfarm_add_body_filter(void)
{
    next_body_filter = ngx_http_top_request_body_filter;
    ngx_http_top_request_body_filter = inspect_body;
}

static ngx_int_t serve_as_usual(ngx_http_request_t *r, const void *facts)
{
    (void)r, (void)facts;
    return NGX_DECLINED;
}

ngx_int_t ngx_honeyfarm_inspect_head(ngx_http_request_t *r)
{
    if (r->internal || r != r->main || !hf_inspects())
        return NGX_DECLINED;
    struct hf_request request = ngx_honeyfarm_describe(r);
    struct hf_inspection *inspection;
    hf_inspect_begin(&request);
    for (ngx_list_part_t *part = &r->headers_in.headers.part; part; part = part->next)
        for (ngx_table_elt_t *h = part->elts; h < (ngx_table_elt_t *)part->elts + part->nelts; h++)
            hf_inspect_header(ngx_honeyfarm_text(h->key), ngx_honeyfarm_text(h->value));

    enum hf_verdict verdict = hf_inspect_head(&request, r->headers_in.content_length_n > 0 || r->headers_in.chunked, &inspection);
    if (verdict == HF_REPLAY) {
        ngx_honeyfarm_attack_t replay = {.cve = HF_REPLAY_CVE, .act = serve_as_usual, .facts = ""};
        return ngx_honeyfarm_divert(r, &replay) == HF_DIVERTED ? HF_LOGGED_STATUS : HF_BLOCKED_STATUS;
    }
    if (!inspection)
        return verdict == HF_BLOCK ? HF_BLOCKED_STATUS : NGX_DECLINED;
    ngx_pool_cleanup_t *cleanup = ngx_pool_cleanup_add(r->pool, sizeof(watch_t));
    if (cleanup == NULL) {
        hf_inspect_end(inspection, 0);
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }
    cleanup->handler = end_watch;
    *(watch_t *)cleanup->data = (watch_t){r, inspection};
    return NGX_DECLINED;
}
