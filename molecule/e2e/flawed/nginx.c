#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "flaws.h"

static const char *string_of(ngx_http_request_t *r, ngx_str_t text)
{
    char *string = ngx_pcalloc(r->pool, text.len + 1);
    return text.len ? memcpy(string, text.data, text.len) : string;
}

static void serve(ngx_http_request_t *r)
{
    static ngx_str_t name = ngx_string("http_x_note");
    ngx_http_variable_value_t note = {0};
    char body[FLAWED_BODY_MAX];
    size_t size = 0;
    for (ngx_chain_t *link = r->request_body->bufs; link; link = link->next) {
        size_t part = ngx_min((size_t)(link->buf->last - link->buf->pos), sizeof body - size);
        size = (size_t)(ngx_cpymem(body + size, link->buf->pos, part) - (u_char *)body);
    }
    ngx_http_variable_unknown_header(r, &note, &name, &r->headers_in.headers.part, sizeof "http_" - 1);
    int status = flawed_serve(&(struct flawed_request){
        string_of(r, r->uri), string_of(r, r->args), string_of(r, (ngx_str_t){note.len, note.data}), body, size});
    ngx_http_finalize_request(r, status);
}

static ngx_int_t handle(ngx_http_request_t *r)
{
    if (r->uri.len < strlen(FLAWED_PREFIX) || ngx_strncmp(r->uri.data, FLAWED_PREFIX, strlen(FLAWED_PREFIX)) != 0)
        return NGX_DECLINED;
    ngx_int_t status = ngx_http_read_client_request_body(r, serve);
    return status >= NGX_HTTP_SPECIAL_RESPONSE ? status : NGX_DONE;
}

static ngx_int_t add_handler(ngx_conf_t *cf)
{
    ngx_http_core_main_conf_t *http = ngx_http_conf_get_module_main_conf(cf, ngx_http_core_module);
    *(ngx_http_handler_pt *)ngx_array_push(&http->phases[NGX_HTTP_CONTENT_PHASE].handlers) = handle;
    return NGX_OK;
}

static ngx_http_module_t context = {.postconfiguration = add_handler};
ngx_module_t flawed_module = {NGX_MODULE_V1, .ctx = &context, .type = NGX_HTTP_MODULE};

ngx_module_t *ngx_modules[] = {&flawed_module, NULL};
char *ngx_module_names[] = {"flawed_module", NULL};
