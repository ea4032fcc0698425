/* The nginx module: it has no directive, and its one variable is $honeyfarm_id. */
#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "ngx_honeyfarm.h"

extern ngx_module_t ngx_http_honeyfarm_module;

static ngx_int_t get_id(ngx_http_request_t *r, ngx_http_variable_value_t *value, uintptr_t data)
{
    u_char *id = ngx_http_get_module_ctx(r, ngx_http_honeyfarm_module);
    (void)data;
    *value = (ngx_http_variable_value_t){.len = id ? HF_ID_SIZE - 1 : 0, .valid = 1, .not_found = !id, .data = id};
    return NGX_OK;
}

/* Changeable, so that a configuration can declare it with `set` and load on the stock server too. */
static ngx_int_t add_variable(ngx_conf_t *cf)
{
    static ngx_str_t name = ngx_string("honeyfarm_id");
    ngx_http_variable_t *variable = ngx_http_add_variable(cf, &name, NGX_HTTP_VAR_NOCACHEABLE | NGX_HTTP_VAR_CHANGEABLE);
    if (variable == NULL)
        return NGX_ERROR;
    variable->get_handler = get_id;
    return NGX_OK;
}

/* The rewrite phase follows the one that sets the client's address, and the last handler added runs first. */
static ngx_int_t add_handlers(ngx_conf_t *cf)
{
    ngx_http_core_main_conf_t *http = ngx_http_conf_get_module_main_conf(cf, ngx_http_core_module);
    ngx_http_handler_pt *early = ngx_array_push_n(&http->phases[NGX_HTTP_SERVER_REWRITE_PHASE].handlers, 2);
    ngx_http_handler_pt *late = ngx_array_push(&http->phases[NGX_HTTP_LOG_PHASE].handlers);
    if (early == NULL || late == NULL)
        return NGX_ERROR;
    early[0] = ngx_honeyfarm_inspect_head;
    early[1] = ngx_honeyfarm_meet_marked;
    ngx_honeyfarm_add_body_filter();
    *late = ngx_honeyfarm_watch_tokens;
    return NGX_OK;
}

static ngx_int_t add_filter(ngx_cycle_t *cycle)
{
    if (ngx_http_cycle_get_module_main_conf(cycle, ngx_http_core_module))
        ngx_honeyfarm_add_persona_filter();
    return NGX_OK;
}

static ngx_int_t start_serving(ngx_cycle_t *cycle)
{
    (void)cycle;
    hf_serving();
    return NGX_OK;
}

static ngx_http_module_t context = {.preconfiguration = add_variable, .postconfiguration = add_handlers};

ngx_module_t ngx_http_honeyfarm_module = {
    NGX_MODULE_V1,
    .ctx = &context,
    .type = NGX_HTTP_MODULE,
    .init_module = add_filter,
    .init_process = start_serving,
};
