/* An Apache clone. Its memory is the parent's from before the MPM ran, so it serves without one. */
#include "ap_honeyfarm.h"

#include "apr_portable.h"
#include "http_config.h"
#include "http_connection.h"
#include "http_core.h"
#include "http_main.h"
#include "http_protocol.h"
#include "http_request.h"
#include "http_ssl.h"
#include "http_vhost.h"

#include <netinet/in.h>
#include <string.h>

static const struct honeyfarm_note *note;

/* The entries of all hook lists have this shape. */
typedef ap_LINK_pre_connection_t hook_entry;

/* These modules work on the transport, which the clone's connection no longer has. */
static void drop_transport_hooks(apr_array_header_t *hooks)
{
    static const char *const modules[] = {"event.c", "mod_ssl.c", "mod_remoteip.c", "mod_http2.c"};
    int kept = 0;
    for (int i = 0; hooks && i < hooks->nelts; i++) {
        hook_entry entry = APR_ARRAY_IDX(hooks, i, hook_entry);
        bool dropped = false;
        for (size_t m = 0; entry.szName && m < sizeof modules / sizeof *modules; m++)
            dropped |= strcmp(entry.szName, modules[m]) == 0;
        if (!dropped)
            APR_ARRAY_IDX(hooks, kept++, hook_entry) = entry;
    }
    if (hooks)
        hooks->nelts = kept;
}

/* Stands in for the check that fired in the worker. */
static int meet_first_request(request_rec *r, int lookup)
{
    struct honeyfarm_attack attack = note->attack;
    attack.facts = note->facts;
    if (lookup || r->connection->keepalives || r->prev)
        return DECLINED;
    if (hf_role() == HF_REFUSING)
        return attack.refusal ? attack.refusal : DECLINED;
    return attack.act ? honeyfarm_meet(r, &attack) : DECLINED;
}

static int is_tls(conn_rec *c)
{
    (void)c;
    return OK;
}

static const char *https_scheme(const request_rec *r)
{
    (void)r;
    return "https";
}

static apr_port_t https_port(const request_rec *r)
{
    (void)r;
    return DEFAULT_HTTPS_PORT;
}

/* The keeper has ended the client's TLS, but headers and redirects must not show that. */
static void pose_as_tls(void)
{
    ap_hook_get_http_scheme()->nelts = ap_hook_get_default_port()->nelts = 0;
    ap_hook_http_scheme(https_scheme, NULL, NULL, APR_HOOK_MIDDLE);
    ap_hook_default_port(https_port, NULL, NULL, APR_HOOK_MIDDLE);
    ap_hook_ssl_conn_is_ssl(is_tls, NULL, NULL, APR_HOOK_MIDDLE);
}

static conn_rec *adopt(const struct hf_arrival *arrival, apr_pool_t *pool, apr_socket_t **socket)
{
    /* APR gives both addresses one family, and a PROXY header may have named the other. */
    struct sockaddr_storage local = {.ss_family = arrival->source.ss_family};
    apr_os_sock_t fd = arrival->fd;
    apr_os_sock_info_t info = {
        .os_sock = &fd,
        .local = (struct sockaddr *)&local,
        .remote = (struct sockaddr *)&arrival->source,
        .family = arrival->source.ss_family,
        .type = SOCK_STREAM,
    };
    if (arrival->local.ss_family == local.ss_family)
        local = arrival->local;
    else
        ((struct sockaddr_in *)&local)->sin_port = ((const struct sockaddr_in *)&arrival->local)->sin_port;

    if (apr_os_sock_make(socket, &info, pool) != APR_SUCCESS)
        return NULL;
    return ap_run_create_connection(pool, ap_server_conf, *socket, 0, NULL, apr_bucket_alloc_create(pool));
}

void honeyfarm_serve(const struct hf_arrival *arrival)
{
    apr_pool_t *pool;
    apr_socket_t *socket;

    note = (const struct honeyfarm_note *)arrival->note;
    /* The script must be in the decoy before Apache looks for it. */
    if (note->attack.executes)
        hf_before_program();
    if (note->tls)
        pose_as_tls();
    ap_hook_quick_handler(meet_first_request, NULL, NULL, APR_HOOK_MIDDLE);
    drop_transport_hooks(ap_hook_get_pre_connection());
    drop_transport_hooks(ap_hook_get_process_connection());
    drop_transport_hooks(ap_hook_get_pre_read_request());
    drop_transport_hooks(ap_hook_get_post_read_request());

    conn_rec *c = apr_pool_create(&pool, NULL) == APR_SUCCESS ? adopt(arrival, pool, &socket) : NULL;
    if (!c)
        return;
    /* This makes the HTTP module loop over requests itself, even beside an asynchronous MPM. */
    c->clogging_input_filters = 1;
    ap_process_connection(c, socket);
    ap_lingering_close(c);
}
