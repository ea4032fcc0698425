/* lighttpd's side: describe a request to the library, and forget its connection. */
#include "li_honeyfarm.h"

#include "base.h"
#include "chunk.h"
#include "fdevent.h"
#include "http_header.h"
#include "http_kv.h"
#include "plugin.h"

#include <string.h>

void *(*honeyfarm_ssl_of)(const connection *con);

/*
 * The head that was read last. Modules change a request's header table, and may add secrets to it.
 * Every check fires before another head is read, unless a module has waited for a backend.
 */
static struct {
    const request_st *request;
    uint32_t size;
    char bytes[HF_HEAD_MAX];
} last_head;

void honeyfarm_saw_head(const request_st *r, const char *head, uint32_t size)
{
    last_head.request = size <= sizeof last_head.bytes ? r : NULL;
    last_head.size = size;
    if (last_head.request)
        memcpy(last_head.bytes, head, size);
}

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

static struct hf_text text_of(const buffer *b)
{
    return b && b->used ? (struct hf_text){b->ptr, buffer_clen(b)} : (struct hf_text){"", 0};
}

static struct hf_text unread_input(connection *con, buffer *joined)
{
    for (const chunk *c = con->read_queue->first; c; c = c->next)
        buffer_append_string_len(joined, c->mem->ptr + c->offset, buffer_clen(c->mem) - (size_t)c->offset);
    return text_of(joined);
}

static void let_go(void *data)
{
    connection *con = data;
    fdevent_fdnode_event_del(con->srv->ev, con->fdn);
}

enum hf_outcome honeyfarm_offer(request_st *r, const char *cve, const char *script)
{
    connection *con = r->con;
    if (r->error_handler_saved_status || !hf_armed(cve))
        return HF_PATCHED;

    struct honeyfarm_note note = {con->srv, con->srv_socket, script != NULL};
    buffer *pending = chunk_buffer_acquire();
    struct hf_request request = {
        .cve = cve,
        .fd = con->fd,
        .source = r->dst_addr,
        .local = &con->srv_socket->addr.plain,
        .host = text_of(r->http_host),
        .method = text_of(http_method_buf(r->http_method)),
        .url = text_of(&r->target_orig),
        .user_agent = text_of(http_header_request_get(r, HTTP_HEADER_USER_AGENT, CONST_STR_LEN("User-Agent"))),
        .executes = script != NULL,
        .script = script,
        .tls = con->is_ssl_sock,
        .multiplexed = r->http_version >= HTTP_VERSION_2,
        .serve = honeyfarm_serve,
        .note = &note,
        .note_size = sizeof note,
        .let_go = let_go,
        .connection = con,
    };
    if (request.multiplexed) {
        request.uncovered = "http2";
    } else if (last_head.request != r || r->reqbody_queue.bytes_in) {
        request.uncovered = "body-consumed";
    } else {
        request.head = (struct hf_text){last_head.bytes, last_head.size};
        request.pending = unread_input(con, pending);
    }
    if (request.tls && honeyfarm_ssl_of)
        request.stream = hf_tls_stream(honeyfarm_ssl_of(con));

    enum hf_outcome outcome = hf_divert(&request);
    chunk_buffer_release(pending);
    if (outcome == HF_DIVERTED) {
        http_header_env_set(r, CONST_STR_LEN("honeyfarm_id"), request.id, HF_ID_SIZE - 1);
        r->http_status = HF_LOGGED_STATUS;
        r->keep_alive = 0;
    }
    return outcome;
}
