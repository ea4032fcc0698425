/* Connections that have no request yet, for Heartbleed. */
#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "ngx_honeyfarm.h"

extern ngx_module_t ngx_http_honeyfarm_module;

/* nginx applies a PROXY header to requests only, so this makes one, and runs its first phase. */
ngx_http_request_t *ngx_honeyfarm_begin_bare_request(ngx_connection_t *c)
{
    ngx_http_request_t *r = ngx_http_create_request(c);
    if (r == NULL)
        return NULL;
    c->requests--;
    r->logged = 1;
    ngx_honeyfarm_find_client(r);
    return r;
}

void ngx_honeyfarm_find_client(ngx_http_request_t *r)
{
    ngx_http_core_main_conf_t *http = ngx_http_get_module_main_conf(r, ngx_http_core_module);
    for (ngx_http_phase_handler_t *phase = http->phase_engine.handlers; phase->checker == ngx_http_core_generic_phase; phase++)
        phase->handler(r);
}

static void end_bare_request(ngx_http_request_t *r)
{
    ngx_connection_t *c = r->connection;
    ngx_http_free_request(r, 0);
    c->log->action = "SSL handshaking";
    c->destroyed = 0;
}

static int describe(void *ssl, struct sockaddr_storage *source, struct sockaddr_storage *local)
{
    ngx_connection_t *c = ngx_ssl_get_connection(ssl);
    ngx_http_request_t *r = ngx_honeyfarm_begin_bare_request(c);
    if (r == NULL)
        return -1;
    ngx_memcpy(source, c->sockaddr, c->socklen);
    ngx_memcpy(local, c->local_sockaddr, c->local_socklen);
    end_bare_request(r);
    return c->fd;
}

static void let_go(void *ssl)
{
    ngx_honeyfarm_let_go(ngx_ssl_get_connection(ssl));
}

static void write_log(void *ssl, const char *id)
{
    ngx_http_request_t *r = ngx_honeyfarm_begin_bare_request(ngx_ssl_get_connection(ssl));
    if (r == NULL)
        return;
    ngx_http_set_ctx(r, (void *)(uintptr_t)id, ngx_http_honeyfarm_module);
    r->err_status = HF_LOGGED_STATUS;
    r->logged = 0;
    end_bare_request(r);
}

const struct hf_handshake_glue ngx_honeyfarm_handshake_glue = {describe, let_go, write_log};
