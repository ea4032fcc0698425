/* Where honeyfarm stands in Apache's life cycle. */
#include "ap_honeyfarm.h"

#include "apr_strings.h"
#include "http_config.h"
#include "http_core.h"
#include "http_main.h"
#include "http_protocol.h"

static apr_size_t client_headers_note, mark_note;

/* mod_gnutls keeps its keys where no snapshot would know of them. */
void honeyfarm_snapshot(void)
{
    if (ap_find_linked_module("mod_gnutls.c"))
        hf_serving();
    hf_snapshot();
}

static void limit_spare_blocks(apr_size_t size)
{
    apr_allocator_max_free_set(apr_pool_allocator_get(apr_hook_global_pool), size);
}

/*
 * APR maps each block by itself. Those of the configuration would land between the modules as they
 * are loaded, and each would cost a fork one more mapping and a rewind one more system call.
 */
static void reserve_adjacent_blocks(void)
{
    enum { BLOCKS = 96 };
    apr_allocator_t *allocator = apr_pool_allocator_get(apr_hook_global_pool);
    apr_memnode_t *blocks = NULL;
    for (int i = 0; i < BLOCKS; i++) {
        apr_memnode_t *block = apr_allocator_alloc(allocator, 1);
        if (!block)
            break;
        block->next = blocks;
        blocks = block;
    }
    limit_spare_blocks(APR_ALLOCATOR_MAX_FREE_UNLIMITED);
    if (blocks)
        apr_allocator_free(allocator, blocks);
}

/*
 * ModSecurity 2 lists names from the configuration's pool among the defines, which outlive that pool.
 * Debian's Apache gets away with it, since its spare blocks stay mapped.
 */
static apr_status_t keep_defines(void *process_pool)
{
    /* At the exit, the list itself has gone. */
    if (ap_state_query(AP_SQ_MAIN_STATE) != AP_SQ_MS_DESTROY_CONFIG)
        return APR_SUCCESS;
    for (int i = 0; i < ap_server_config_defines->nelts; i++)
        APR_ARRAY_IDX(ap_server_config_defines, i, char *) = apr_pstrdup(process_pool, APR_ARRAY_IDX(ap_server_config_defines, i, char *));
    return APR_SUCCESS;
}

static void start_serving(apr_pool_t *pchild, server_rec *server)
{
    (void)pchild, (void)server;
    limit_spare_blocks(APR_ALLOCATOR_MAX_FREE_UNLIMITED);
    hf_serving();
}

/* The configuration may add headers that hold secrets, and those must not be replayed to a decoy. */
int honeyfarm_note_client_headers(request_rec *r)
{
    if (!r->prev)
        *ap_get_request_note(r, client_headers_note) = apr_table_copy(r->pool, r->headers_in);
    return DECLINED;
}

const apr_table_t *honeyfarm_client_headers(request_rec *r)
{
    while (r->main || r->prev)
        r = r->main ? r->main : r->prev;
    return *ap_get_request_note(r, client_headers_note);
}

bool honeyfarm_mark(request_rec *r, const struct honeyfarm_attack *attack)
{
    if (r->connection->master || !hf_armed(attack->cve))
        return false;
    *ap_get_request_note(r, mark_note) = apr_pmemdup(r->pool, attack, sizeof *attack);
    r->connection->keepalive = AP_CONN_CLOSE;
    return true;
}

/* Runs after the modules that set the client's address, and before any that could answer. */
static int meet_marked_request(request_rec *r)
{
    const struct honeyfarm_attack *attack = *ap_get_request_note(r, mark_note);
    if (!attack)
        return DECLINED;
    int status = honeyfarm_meet(r, attack);
    return status == DECLINED ? HTTP_BAD_REQUEST : status == OK ? DONE : status;
}

/* Whatever the code around a check made of the dead connection. */
static int log_diversion(request_rec *r)
{
    if (r->connection->aborted && apr_table_get(r->notes, "honeyfarm_id"))
        r->status = HF_LOGGED_STATUS;
    return DECLINED;
}

static int run_cgi_in_decoy(request_rec *r)
{
    return hf_role() == HF_IN_DECOY && honeyfarm_is_cgi(r->handler) ? honeyfarm_run_cgi(r) : DECLINED;
}

void honeyfarm_register_hooks(void)
{
    reserve_adjacent_blocks();
    /* APR would reuse the pool blocks of start-up unwiped, with pieces of secrets in them. */
    limit_spare_blocks(1);
    apr_pool_cleanup_register(apr_hook_global_pool, apr_pool_parent_get(apr_hook_global_pool), keep_defines, apr_pool_cleanup_null);
    client_headers_note = ap_register_request_note();
    mark_note = ap_register_request_note();
    ap_hook_child_init(start_serving, NULL, NULL, APR_HOOK_REALLY_FIRST - 1);
    ap_hook_post_read_request(honeyfarm_note_client_headers, NULL, NULL, APR_HOOK_REALLY_FIRST - 1);
    ap_hook_post_read_request(meet_marked_request, NULL, NULL, APR_HOOK_FIRST + 1);
    ap_hook_log_transaction(log_diversion, NULL, NULL, APR_HOOK_REALLY_FIRST - 1);
    honeyfarm_watch_tokens();
    honeyfarm_inspect_requests();
    ap_hook_handler(run_cgi_in_decoy, NULL, NULL, APR_HOOK_REALLY_FIRST - 1);
}
