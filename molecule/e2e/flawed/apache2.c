#include "httpd.h"

#include "http_config.h"
#include "http_protocol.h"

#include "flaws.h"

static int handle(request_rec *r)
{
    char body[FLAWED_BODY_MAX], rest[8192];
    size_t size = 0;
    long got = 0;
    if (strncmp(r->uri, FLAWED_PREFIX, strlen(FLAWED_PREFIX)) != 0 || ap_setup_client_block(r, REQUEST_CHUNKED_DECHUNK) != OK)
        return DECLINED;
    while (size < sizeof body && (got = ap_get_client_block(r, body + size, sizeof body - size)) > 0)
        size += (size_t)got;
    while (got > 0)
        got = ap_get_client_block(r, rest, sizeof rest);
    if (got < 0)
        return AP_FILTER_ERROR;
    const char *note = apr_table_get(r->headers_in, "X-Note");
    r->status = flawed_serve(&(struct flawed_request){r->uri, r->args ? r->args : "", note ? note : "", body, size});
    return OK;
}

static void add_handler(apr_pool_t *pool)
{
    (void)pool;
    ap_hook_handler(handle, NULL, NULL, APR_HOOK_FIRST);
}

module AP_MODULE_DECLARE_DATA flawed_module = {STANDARD20_MODULE_STUFF, .register_hooks = add_handler};
