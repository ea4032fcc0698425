/* The nginx worker's side: describe a request to the library, and forget its connection. */
#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "ngx_honeyfarm.h"

/* Far longer than a new clone takes to close the descriptors that it inherited. */
#define FORK_SHADOW_MS 5000

extern ngx_module_t ngx_http_honeyfarm_module;

ngx_str_t ngx_honeyfarm_http2_input;

static ngx_int_t (*stock_del_conn)(ngx_connection_t *c, ngx_uint_t flags);
static ngx_msec_t last_fork;

/*
 * nginx leaves it to close() to take a socket out of epoll. That fails while a new clone still
 * holds a copy, and epoll would then report events for a connection slot that has been reused.
 */
static ngx_int_t del_conn_after_fork(ngx_connection_t *c, ngx_uint_t flags)
{
    if (ngx_current_msec - last_fork > FORK_SHADOW_MS)
        ngx_del_conn = stock_del_conn;
    return stock_del_conn(c, c->read->active || c->write->active ? 0 : flags);
}

void ngx_honeyfarm_let_go(void *connection)
{
    if (ngx_del_conn != del_conn_after_fork)
        stock_del_conn = ngx_del_conn;
    last_fork = ngx_current_msec;
    ngx_del_conn = del_conn_after_fork;
    ngx_del_conn(connection, NGX_CLOSE_EVENT);
}

static struct hf_text header_text(const ngx_table_elt_t *header)
{
    return header ? ngx_honeyfarm_text(header->value) : (struct hf_text){"", 0};
}

struct hf_client ngx_honeyfarm_client(ngx_http_request_t *r)
{
    ngx_connection_t *c = r->connection;
    return (struct hf_client){c->sockaddr, c->local_sockaddr, header_text(r->headers_in.host)};
}

struct hf_request ngx_honeyfarm_describe(ngx_http_request_t *r)
{
    ngx_connection_t *c = r->connection;
    return (struct hf_request){
        .fd = c->fd,
        .client = ngx_honeyfarm_client(r),
        .method = ngx_honeyfarm_text(r->method_name),
        .url = ngx_honeyfarm_text(r->unparsed_uri),
        .user_agent = header_text(r->headers_in.user_agent),
        .tls = c->ssl != NULL,
        .multiplexed = r->http_version >= NGX_HTTP_VERSION_20,
        .serve = ngx_honeyfarm_serve,
        .let_go = ngx_honeyfarm_let_go,
        .connection = r->stream ? r->stream->connection->connection : c,
    };
}

static struct hf_text rebuild_head(ngx_http_request_t *r)
{
    size_t size = r->request_line.len + 2 * sizeof CRLF;
    ngx_list_part_t *part;
    for (part = &r->headers_in.headers.part; part; part = part->next)
        for (ngx_table_elt_t *h = part->elts; h < (ngx_table_elt_t *)part->elts + part->nelts; h++)
            size += h->key.len + h->value.len + sizeof ": " CRLF;

    u_char *head = ngx_pnalloc(r->pool, size);
    if (head == NULL)
        return (struct hf_text){NULL, 0};
    u_char *end = ngx_sprintf(head, "%V" CRLF, &r->request_line);
    for (part = &r->headers_in.headers.part; part; part = part->next)
        for (ngx_table_elt_t *h = part->elts; h < (ngx_table_elt_t *)part->elts + part->nelts; h++)
            end = ngx_sprintf(end, "%V: %V" CRLF, &h->key, &h->value);
    end = ngx_sprintf(end, CRLF);
    return (struct hf_text){(const char *)head, (size_t)(end - head)};
}

/* False unless a keeper can take the whole connection and harm no other request on it. */
static bool describe_http2(ngx_http_request_t *r, struct hf_http2 *state)
{
    ngx_http_v2_connection_t *h2c = r->stream ? r->stream->connection : NULL;
    if (h2c == NULL || h2c->processing != 1 || h2c->state.padding || !r->stream->in_closed || r->headers_in.content_length_n > 0)
        return false;
    if (ngx_honeyfarm_http2_input.data == NULL && (h2c->state.length || h2c->state.buffer_used || h2c->state.incomplete))
        return false;
    if ((h2c->last_out || h2c->connection->buffered) && ngx_http_v2_send_output_queue(h2c) != NGX_OK)
        return false;
    *state = (struct hf_http2){
        .stream = (uint32_t)r->stream->node->id,
        .connection_window = (int64_t)h2c->send_window,
        .stream_window = r->stream->send_window,
        .initial_window = (int64_t)h2c->init_window,
        .frames = ngx_honeyfarm_text(ngx_honeyfarm_http2_input),
    };
    return h2c->last_out == NULL && !h2c->connection->buffered;
}

enum hf_outcome ngx_honeyfarm_divert(ngx_http_request_t *r, const ngx_honeyfarm_attack_t *attack)
{
    ngx_connection_t *c = r->connection;
    if (r != r->main || c->error || !hf_armed(attack->cve) || ngx_connection_local_sockaddr(c, NULL, 0) != NGX_OK)
        return HF_PATCHED;

    ngx_honeyfarm_note_t note;
    /* Padding would hold whatever was on the stack. */
    ngx_memzero(&note, sizeof note);
    note.listening = c->listening;
    note.addr_conf = r->http_connection->addr_conf;
    note.act = attack->act;
    ngx_memcpy(note.facts, attack->facts, attack->facts_size);
    struct hf_request request = ngx_honeyfarm_describe(r);
    request.cve = attack->cve;
    request.head = rebuild_head(r);
    request.note = &note;
    request.note_size = sizeof note;
    char *id = ngx_pnalloc(r->pool, HF_ID_SIZE);
    if (id == NULL || request.head.data == NULL)
        return HF_PATCHED;

    struct hf_http2 http2;
    if (request.multiplexed && describe_http2(r, &http2))
        request.http2 = &http2;
    else if (request.multiplexed)
        request.uncovered = "multiplexed";
    else if (attack->pending)
        request.pending = ngx_honeyfarm_text(*attack->pending);
    else
        request.pending = (struct hf_text){(char *)r->header_in->pos, (size_t)(r->header_in->last - r->header_in->pos)};
    if (c->ssl)
        request.stream = hf_tls_stream(c->ssl->connection);

    enum hf_outcome outcome = hf_divert(&request);
    if (outcome == HF_DIVERTED) {
        ngx_memcpy(id, request.id, HF_ID_SIZE);
        ngx_http_set_ctx(r, id, ngx_http_honeyfarm_module);
        r->err_status = HF_LOGGED_STATUS;
        r->keepalive = 0;
        c->error = 1;
        /* The keeper tells the client that no later stream was processed. */
        if (r->stream)
            r->stream->connection->goaway = 1;
    }
    return outcome;
}
