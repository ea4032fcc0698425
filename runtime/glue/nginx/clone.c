/* An nginx clone. Its memory is the master's, so it starts as a worker does, for one connection. */
#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_event.h>
#include <ngx_http.h>

#include "ngx_honeyfarm.h"

static const ngx_honeyfarm_note_t *note;
static ngx_http_phase_handler_pt first_checker;

/* The shared zones came back as zeros. This is what the master does to a new one. */
static ngx_int_t empty_shared_zones(ngx_cycle_t *cycle)
{
    for (ngx_list_part_t *part = &cycle->shared_memory.part; part; part = part->next) {
        for (ngx_shm_zone_t *zone = part->elts; zone < (ngx_shm_zone_t *)part->elts + part->nelts; zone++) {
            ngx_slab_pool_t *pool = (ngx_slab_pool_t *)zone->shm.addr;
            /* A clone has no TLS, and a test build leaves the real zones in place. */
            if (zone->init == ngx_ssl_session_cache_init || pool->addr)
                continue;
            pool->addr = zone->shm.addr;
            pool->end = zone->shm.addr + zone->shm.size;
            pool->min_shift = 3;
            if (ngx_shmtx_create(&pool->mutex, &pool->lock, NULL) != NGX_OK)
                return NGX_ERROR;
            ngx_slab_init(pool);
            if (zone->init(zone, NULL) != NGX_OK)
                return NGX_ERROR;
        }
    }
    return NGX_OK;
}

/* Stands before the first phase of every request. */
static ngx_int_t meet_request(ngx_http_request_t *r, ngx_http_phase_handler_t *phase)
{
    static ngx_flag_t zones_are_ready;
    if (!r->internal) {
        ngx_int_t rc = note->act(r, note->facts);
        if (rc != NGX_DECLINED) {
            ngx_http_finalize_request(r, rc);
            return NGX_OK;
        }
    }
    if (!zones_are_ready && empty_shared_zones((ngx_cycle_t *)ngx_cycle) != NGX_OK)
        _exit(1);
    zones_are_ready = 1;
    return first_checker(r, phase);
}

static ngx_int_t start_events(ngx_cycle_t *cycle)
{
    ngx_core_conf_t *core = (ngx_core_conf_t *)ngx_get_conf(cycle->conf_ctx, ngx_core_module);
    core->worker_processes = 1;
    cycle->connection_n = 32;
    cycle->listening.nelts = 0;
    cycle->reusable_connections_n = 0;
    ngx_queue_init(&cycle->reusable_connections_queue);
    if (ngx_done_events)
        ngx_done_events(cycle);
    return ngx_event_core_module.init_process(cycle);
}

static ngx_connection_t *adopt(const struct hf_arrival *arrival, ngx_listening_t *listening)
{
    ngx_connection_t *c = ngx_get_connection(arrival->fd, ngx_cycle->log);
    if (c == NULL || (c->pool = ngx_create_pool(listening->pool_size, ngx_cycle->log)) == NULL)
        return NULL;
    c->log = ngx_palloc(c->pool, sizeof(ngx_log_t));
    c->addr_text.data = ngx_pnalloc(c->pool, NGX_SOCKADDR_STRLEN);
    if (c->log == NULL || c->addr_text.data == NULL)
        return NULL;
    *c->log = *listening->logp;
    c->pool->log = c->read->log = c->write->log = c->log;

    c->type = SOCK_STREAM;
    c->listening = listening;
    c->start_time = ngx_current_msec;
    c->recv = ngx_recv;
    c->send = ngx_send;
    c->recv_chain = ngx_recv_chain;
    c->send_chain = ngx_send_chain;
    c->tcp_nopush = NGX_TCP_NOPUSH_DISABLED;
    c->tcp_nodelay = NGX_TCP_NODELAY_DISABLED;
    c->read->ready = c->write->ready = 1;
    c->read->available = -1;

    c->sockaddr = (struct sockaddr *)&arrival->source;
    c->local_sockaddr = (struct sockaddr *)&arrival->local;
    c->socklen = c->local_socklen = sizeof(struct sockaddr_in6);
    c->addr_text.len = ngx_sock_ntop(c->sockaddr, c->socklen, c->addr_text.data, NGX_SOCKADDR_STRLEN, 0);
    return c;
}

void ngx_honeyfarm_serve(const struct hf_arrival *arrival)
{
    ngx_cycle_t *cycle = (ngx_cycle_t *)ngx_cycle;
    ngx_http_core_main_conf_t *http = ngx_http_cycle_get_module_main_conf(cycle, ngx_http_core_module);

    note = (const ngx_honeyfarm_note_t *)arrival->note;
    note->addr_conf->ssl = note->addr_conf->http2 = note->addr_conf->proxy_protocol = 0;
    first_checker = http->phase_engine.handlers[0].checker;
    http->phase_engine.handlers[0].checker = meet_request;

    ngx_process = NGX_PROCESS_WORKER;
    ngx_pid = ngx_getpid();
    ngx_setproctitle("worker process");
    ngx_time_update();

    ngx_connection_t *c = start_events(cycle) == NGX_OK ? adopt(arrival, note->listening) : NULL;
    if (c == NULL)
        return;
    ngx_http_init_connection(c);
    ngx_event_process_posted(cycle, &ngx_posted_events);
    while (c->fd != -1)
        ngx_process_events_and_timers(cycle);
}
