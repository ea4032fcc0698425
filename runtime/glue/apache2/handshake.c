/* Connections that have no request yet, for Heartbleed. */
#include "ap_honeyfarm.h"

#include "apr_portable.h"
#include "apr_strings.h"
#include "http_core.h"
#include "http_protocol.h"

#include <string.h>

void *(*honeyfarm_connection_of)(void *ssl);

void honeyfarm_find_client(request_rec *r)
{
    const apr_array_header_t *hooks = ap_hook_get_post_read_request();
    for (int i = 0; i < hooks->nelts; i++) {
        const ap_LINK_post_read_request_t *hook = &APR_ARRAY_IDX(hooks, i, ap_LINK_post_read_request_t);
        if (hook->szName && strcmp(hook->szName, "mod_remoteip.c") == 0)
            hook->pFunc(r);
    }
}

request_rec *honeyfarm_bare_request(conn_rec *c)
{
    request_rec *r = ap_create_request(c);
    honeyfarm_find_client(r);
    return r;
}

static int describe(void *ssl, struct sockaddr_storage *source, struct sockaddr_storage *local)
{
    conn_rec *c = honeyfarm_connection_of(ssl);
    request_rec *r = honeyfarm_bare_request(c);
    int fd = -1;
    memcpy(source, &r->useragent_addr->sa, r->useragent_addr->salen);
    memcpy(local, &c->local_addr->sa, c->local_addr->salen);
    apr_pool_destroy(r->pool);
    apr_os_sock_get(&fd, ap_get_conn_socket(c));
    return fd;
}

static void write_log(void *ssl, const char *id)
{
    request_rec *r = honeyfarm_bare_request(honeyfarm_connection_of(ssl));
    r->the_request = r->uri = r->unparsed_uri = r->protocol = apr_pstrdup(r->pool, "-");
    r->method = r->uri;
    r->request_time = apr_time_now();
    r->status = HF_LOGGED_STATUS;
    apr_table_set(r->notes, "honeyfarm_id", id);
    ap_run_log_transaction(r);
    apr_pool_destroy(r->pool);
}

const struct hf_handshake_glue honeyfarm_handshake_glue = {.describe = describe, .log = write_log};
