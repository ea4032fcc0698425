#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "bugs.h"

static void *from_pool(void *pool, size_t size)
{
    return ngx_palloc(pool, size);
}

static ngx_int_t handle(ngx_http_request_t *r)
{
    static ngx_str_t type = ngx_string("application/octet-stream");
    struct reply reply = answer_bug((char *)r->unparsed_uri.data, r->unparsed_uri.len, r->pool, from_pool);
    if (!reply.data)
        return NGX_DECLINED;
    ngx_http_complex_value_t body = {.value = {reply.size, ngx_pnalloc(r->pool, reply.size)}};
    ngx_memcpy(body.value.data, reply.data, reply.size);
    ngx_http_finalize_request(r, ngx_http_send_response(r, NGX_HTTP_OK, &type, &body));
    return NGX_DONE;
}

static ngx_int_t add_handler(ngx_conf_t *cf)
{
    ngx_http_core_main_conf_t *http = ngx_http_conf_get_module_main_conf(cf, ngx_http_core_module);
    *(ngx_http_handler_pt *)ngx_array_push(&http->phases[NGX_HTTP_PREACCESS_PHASE].handlers) = handle;
    return NGX_OK;
}

static ngx_http_module_t context = {.postconfiguration = add_handler};

ngx_module_t ngx_http_buggy_module = {NGX_MODULE_V1, .ctx = &context, .type = NGX_HTTP_MODULE};

ngx_module_t *ngx_modules[] = {&ngx_http_buggy_module, NULL};
char *ngx_module_names[] = {"ngx_http_buggy_module", NULL};
