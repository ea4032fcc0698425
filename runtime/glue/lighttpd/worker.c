/* lighttpd's side: describe a request to the library, and forget its connection. */
#include "li_honeyfarm.h"

#include "base.h"
#include "chunk.h"
#include "fdevent.h"
#include "h2.h"
#include "http_header.h"
#include "http_kv.h"
#include "plugin.h"

#include <string.h>

void *(*honeyfarm_ssl_of)(const connection *con);

/* These keep their keys where no snapshot would know of them. */
static bool has_other_tls_module(const server *srv)
{
    static const char *const names[] = {"gnutls", "mbedtls", "nss", "wolfssl"};
    const plugin *const *plugins = srv->plugins.ptr;
    for (uint32_t i = 0; i < srv->plugins.used; i++)
        for (size_t n = 0; n < sizeof names / sizeof *names; n++)
            if (strcmp(plugins[i]->name, names[n]) == 0)
                return true;
    return false;
}

void honeyfarm_start(server *srv)
{
    if (has_other_tls_module(srv))
        hf_serving();
    hf_snapshot();
    hf_serving();
}

/* False if part of the queue is in a file. */
static bool join(const chunkqueue *queue, buffer *joined, struct hf_text *text)
{
    for (const chunk *c = queue->first; c; c = c->next) {
        if (c->type != MEM_CHUNK)
            return false;
        buffer_append_string_len(joined, c->mem->ptr + c->offset, buffer_clen(c->mem) - (size_t)c->offset);
    }
    *text = honeyfarm_text(joined);
    return true;
}

/* False unless a keeper can take the whole connection and harm no other request on it. */
static bool describe_http2(request_st *r, struct hf_http2 *state, buffer *frames, buffer *body)
{
    connection *con = r->con;
    const h2con *h2c = (const h2con *)con->hx;
    *state = (struct hf_http2){
        .stream = r->x.h2.id,
        .connection_window = con->request.x.h2.swin,
        .stream_window = r->x.h2.swin,
        .initial_window = h2c->s_initial_window_size,
        .body_open = r->x.h2.state == H2_STATE_OPEN,
        .body_sized = light_btst(r->rqst_htags, HTTP_HEADER_CONTENT_LENGTH),
    };
    return h2c->rused == 1 && r->reqbody_queue.bytes_out == 0
        && join(con->read_queue, frames, &state->frames) && join(&r->reqbody_queue, body, &state->body)
        && (chunkqueue_is_empty(con->write_queue) || con->network_write(con, con->write_queue, MAX_WRITE_LIMIT) == 0)
        && chunkqueue_is_empty(con->write_queue);
}

void honeyfarm_let_go(void *data)
{
    connection *con = data;
    fdevent_fdnode_event_del(con->srv->ev, con->fdn);
}

struct hf_client honeyfarm_client(const request_st *r)
{
    return (struct hf_client){r->dst_addr, &r->con->srv_socket->addr.plain, honeyfarm_text(r->http_host)};
}

struct hf_request honeyfarm_describe(const request_st *r)
{
    return (struct hf_request){
        .fd = r->con->fd,
        .client = honeyfarm_client(r),
        .method = honeyfarm_text(http_method_buf(r->http_method)),
        .url = honeyfarm_text(&r->target_orig),
        .user_agent = honeyfarm_text(http_header_request_get(r, HTTP_HEADER_USER_AGENT, CONST_STR_LEN("User-Agent"))),
        .tls = r->con->is_ssl_sock,
        .multiplexed = r->http_version >= HTTP_VERSION_2,
        .serve = honeyfarm_serve,
        .let_go = honeyfarm_let_go,
        .connection = r->con,
    };
}

void honeyfarm_log_id(request_st *r, const char *id)
{
    http_header_env_set(r, CONST_STR_LEN("honeyfarm_id"), id, HF_ID_SIZE - 1);
    r->http_status = HF_LOGGED_STATUS;
    r->keep_alive = 0;
}

/* A check inside the parser fires while the head is still in the queue. */
static bool find_pending(request_st *r, buffer *input, struct hf_text *pending)
{
    size_t head = r->state == CON_STATE_READ ? r->rqst_header_len : 0;
    if (r->reqbody_queue.bytes_in || !join(r->con->read_queue, input, pending) || pending->len < head)
        return false;
    *pending = (struct hf_text){pending->data + head, pending->len - head};
    return true;
}

enum hf_outcome honeyfarm_divert(request_st *r, const struct honeyfarm_attack *attack)
{
    const char *cve = attack->cve, *script = attack->script;
    connection *con = r->con;
    if (r->error_handler_saved_status || !hf_armed(cve))
        return HF_PATCHED;

    struct honeyfarm_note note;
    /* Padding would hold whatever was on the stack. */
    memset(&note, 0, sizeof note);
    note.srv = con->srv;
    note.socket = con->srv_socket;
    note.executes = script != NULL;
    note.tls = con->is_ssl_sock;
    note.cve = cve;
    note.act = attack->act;
    buffer *input = chunk_buffer_acquire(), *body = chunk_buffer_acquire();
    struct hf_http2 http2;
    struct hf_request request = honeyfarm_describe(r);
    request.cve = cve;
    request.head = honeyfarm_head_of(r);
    request.executes = script != NULL;
    request.script = script;
    request.note = &note;
    request.note_size = sizeof note;
    if (!request.head.len)
        request.uncovered = "too-late";
    else if (request.multiplexed && describe_http2(r, &http2, input, body))
        request.http2 = &http2;
    else if (request.multiplexed)
        request.uncovered = "multiplexed";
    else if (!find_pending(r, input, &request.pending))
        request.uncovered = "too-late";
    if (request.tls && honeyfarm_ssl_of)
        request.stream = hf_tls_stream(honeyfarm_ssl_of(con));

    enum hf_outcome outcome = hf_divert(&request);
    chunk_buffer_release(input);
    chunk_buffer_release(body);
    if (outcome == HF_DIVERTED)
        honeyfarm_log_id(r, request.id);
    if (outcome == HF_VULNERABLE && attack->act)
        attack->act(r);
    return outcome;
}

enum hf_outcome honeyfarm_hook(request_st *r, const char *cve)
{
    return honeyfarm_divert(r, &(struct honeyfarm_attack){.cve = cve});
}
