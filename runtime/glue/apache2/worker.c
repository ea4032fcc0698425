/* The Apache worker's side: describe a request to the library, and forget its connection. */
#include "ap_honeyfarm.h"

#include "apr_portable.h"
#include "apr_strings.h"
#include "http_connection.h"
#include "http_core.h"
#include "http_protocol.h"
#include "http_ssl.h"
#include "util_filter.h"

#include <errno.h>
#include <string.h>

/* More than this in Apache's input filters, and a keeper reads on through them. */
#define LOOK_AHEAD (40 * 1024)

bool (*honeyfarm_http2_hold)(conn_rec *stream, struct hf_http2 *state);
void (*honeyfarm_http2_release)(conn_rec *stream);

static struct hf_text text_of(const char *string)
{
    return (struct hf_text){string, string ? strlen(string) : 0};
}

static struct hf_text rebuild_head(request_rec *r, const apr_table_t *headers)
{
    const apr_array_header_t *fields = apr_table_elts(headers);
    apr_array_header_t *lines = apr_array_make(r->pool, fields->nelts + 2, sizeof(char *));
    APR_ARRAY_PUSH(lines, char *) = apr_pstrcat(r->pool, r->the_request, CRLF, NULL);
    for (int i = 0; i < fields->nelts; i++) {
        const apr_table_entry_t *field = &APR_ARRAY_IDX(fields, i, apr_table_entry_t);
        /* mod_http2 adds this one, for framing that only its own filters do. */
        if (r->connection->master && ap_cstr_casecmp(field->key, "Transfer-Encoding") == 0)
            continue;
        APR_ARRAY_PUSH(lines, char *) = apr_pstrcat(r->pool, field->key, ": ", field->val, CRLF, NULL);
    }
    APR_ARRAY_PUSH(lines, const char *) = CRLF;
    return text_of(apr_array_pstrcat(r->pool, lines, '\0'));
}

/* One brigade serves a keeper for both directions: it is empty between calls. */
struct filters {
    conn_rec *c;
    apr_bucket_brigade *brigade;
};

static ssize_t read_filters(struct filters *filters, ap_input_mode_t mode, void *buffer, size_t size)
{
    apr_status_t status = ap_get_brigade(filters->c->input_filters, filters->brigade, mode, APR_NONBLOCK_READ, (apr_off_t)size);
    bool ended = !APR_BRIGADE_EMPTY(filters->brigade) && APR_BUCKET_IS_EOS(APR_BRIGADE_LAST(filters->brigade));
    if (status == APR_SUCCESS)
        status = apr_brigade_flatten(filters->brigade, buffer, &size);
    apr_brigade_cleanup(filters->brigade);
    if (status == APR_SUCCESS && (size || ended))
        return (ssize_t)size;
    errno = EAGAIN;
    return status == APR_SUCCESS || APR_STATUS_IS_EAGAIN(status) ? -1 : 0;
}

static ssize_t stream_read(void *filters, void *buffer, size_t size)
{
    return read_filters(filters, AP_MODE_READBYTES, buffer, size);
}

static bool flush(struct filters *filters)
{
    apr_status_t status = ap_fflush(filters->c->output_filters, filters->brigade);
    apr_brigade_cleanup(filters->brigade);
    return status == APR_SUCCESS && !filters->c->aborted;
}

static bool stream_write(void *data, const void *buffer, size_t size)
{
    struct filters *filters = data;
    APR_BRIGADE_INSERT_TAIL(filters->brigade, apr_bucket_transient_create(buffer, size, filters->c->bucket_alloc));
    return flush(filters);
}

static void stream_close(void *data)
{
    struct filters *filters = data;
    /* The scoreboard slot is the real worker's. */
    filters->c->sbh = NULL;
    /* mod_http2's hook would wait for a lock, and then for threads, that a keeper does not have. */
    apr_array_header_t *hooks = ap_hook_get_pre_close_connection();
    if (hooks)
        hooks->nelts = 0;
    ap_lingering_close(filters->c);
}

/* What has been read but not used yet. It is all of that only if it is shorter than LOOK_AHEAD. */
static struct hf_text look_ahead(request_rec *r, conn_rec *c)
{
    struct filters filters = {c, apr_brigade_create(r->pool, c->bucket_alloc)};
    char *ahead = apr_palloc(r->pool, LOOK_AHEAD);
    ssize_t size = read_filters(&filters, AP_MODE_SPECULATIVE, ahead, LOOK_AHEAD);
    apr_brigade_destroy(filters.brigade);
    return (struct hf_text){ahead, size > 0 ? (size_t)size : 0};
}

/* Divert on the client's connection c, which no other thread is using. */
static enum hf_outcome divert_connection(request_rec *r, conn_rec *c, struct hf_request *request)
{
    struct filters filters = {c, apr_brigade_create(r->pool, c->bucket_alloc)};
    bool needs_filters = request->tls || request->http2;
    apr_os_sock_get(&request->fd, ap_get_conn_socket(c));
    /* Apache may be holding back the answers to earlier pipelined requests. */
    if (c->keepalives)
        flush(&filters);
    if (!needs_filters)
        request->pending = look_ahead(r, c);
    if (needs_filters || request->pending.len == LOOK_AHEAD) {
        request->pending.len = 0;
        request->stream = (struct hf_stream){stream_read, stream_write, stream_close, &filters};
    }

    enum hf_outcome outcome = hf_divert(request);
    apr_brigade_destroy(filters.brigade);
    c->aborted |= outcome == HF_DIVERTED;
    return outcome;
}

static enum hf_outcome divert_stream(request_rec *r, struct hf_request *request)
{
    struct hf_http2 state = {.body_sized = apr_table_get(r->headers_in, "Content-Length") != NULL};
    enum hf_outcome outcome;
    if (!honeyfarm_http2_hold || !honeyfarm_http2_hold(r->connection, &state)) {
        request->uncovered = "multiplexed";
        return hf_divert(request);
    }
    state.body = look_ahead(r, r->connection);
    if (state.body.len == LOOK_AHEAD)
        request->uncovered = "too-large";
    request->http2 = &state;
    outcome = divert_connection(r, r->connection->master, request);
    honeyfarm_http2_release(r->connection);
    return outcome;
}

struct hf_client honeyfarm_client(request_rec *r)
{
    return (struct hf_client){
        .source = (const struct sockaddr *)&r->useragent_addr->sa,
        .local = (const struct sockaddr *)&r->connection->local_addr->sa,
        .host = text_of(apr_table_get(r->headers_in, "Host")),
    };
}

struct hf_request honeyfarm_describe(request_rec *r)
{
    const request_rec *first = r;
    while (first->prev)
        first = first->prev;
    return (struct hf_request){
        .client = honeyfarm_client(r),
        .method = text_of(first->method),
        .url = text_of(first->unparsed_uri),
        .user_agent = text_of(apr_table_get(r->headers_in, "User-Agent")),
        .tls = ap_ssl_conn_is_ssl(r->connection),
        .multiplexed = r->connection->master != NULL,
        .serve = honeyfarm_serve,
    };
}

enum hf_outcome honeyfarm_divert(request_rec *r, const struct honeyfarm_attack *attack)
{
    conn_rec *c = r->connection;
    const apr_table_t *headers = honeyfarm_client_headers(r);
    if (r->main || r->status != HTTP_OK || !headers || !hf_armed(attack->cve))
        return HF_PATCHED;

    struct honeyfarm_note note;
    /* Padding would hold whatever was on the stack. */
    memset(&note, 0, sizeof note);
    note.attack.cve = attack->cve;
    note.attack.executes = attack->executes;
    note.attack.act = attack->act;
    note.attack.refusal = attack->refusal;
    if (attack->facts)
        memcpy(note.facts, attack->facts, attack->facts_size);
    struct hf_request request = honeyfarm_describe(r);
    note.tls = request.tls;
    request.cve = attack->cve;
    request.head = rebuild_head(r, headers);
    request.executes = attack->executes;
    request.script = attack->script;
    request.note = &note;
    request.note_size = sizeof note;
    if (r->read_length || r->kept_body)
        request.uncovered = "too-late";

    enum hf_outcome outcome;
    if (hf_role() != HF_WORKER || request.uncovered)
        outcome = hf_divert(&request);
    else
        outcome = c->master ? divert_stream(r, &request) : divert_connection(r, c, &request);
    if (outcome == HF_DIVERTED) {
        apr_table_set(r->notes, "honeyfarm_id", request.id);
        r->eos_sent = 1;
        c->keepalive = AP_CONN_CLOSE;
        c->aborted = 1;
    }
    return outcome;
}
