/* Looks for honeytokens once a request has been answered. */
#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "ngx_honeyfarm.h"

static bool is_in_headers(ngx_http_request_t *r, char *token)
{
    for (ngx_list_part_t *part = &r->headers_in.headers.part; part; part = part->next)
        for (ngx_table_elt_t *h = part->elts; h < (ngx_table_elt_t *)part->elts + part->nelts; h++)
            if (hf_find_token(ngx_honeyfarm_text(h->value), token))
                return true;
    return false;
}

/* A body that nginx has moved to a file is too large to be a form. */
static bool is_in_body(ngx_http_request_t *r, char *token)
{
    for (ngx_chain_t *link = r->request_body ? r->request_body->bufs : NULL; link; link = link->next) {
        const ngx_buf_t *b = link->buf;
        if (ngx_buf_in_memory(b)
            && hf_find_token((struct hf_text){(char *)b->pos, ngx_min((size_t)(b->last - b->pos), HF_TOKEN_BODY_MAX)}, token))
            return true;
    }
    return false;
}

ngx_int_t ngx_honeyfarm_watch_tokens(ngx_http_request_t *r)
{
    char token[HF_TOKEN_SIZE];
    if (r == r->main && hf_watches_tokens()
        && (hf_find_token(ngx_honeyfarm_text(r->unparsed_uri), token) || is_in_headers(r, token) || is_in_body(r, token))) {
        struct hf_request request = ngx_honeyfarm_describe(r);
        hf_report_token(&request, token);
    }
    return NGX_OK;
}
