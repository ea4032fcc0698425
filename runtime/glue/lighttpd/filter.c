/* Shows each request to the filter: its head before any module acts on it, and its body as that is read. */
#include "li_honeyfarm.h"

#include "array.h"
#include "base.h"
#include "chunk.h"
#include "fdevent.h"
#include "request.h"
#include "response.h"

#include <fcntl.h>
#include <honeyfarm_filter.h>
#include <stdlib.h>
#include <unistd.h>

struct watch {
    struct hf_inspection *inspection;
    off_t shown;
};

/* Modules are numbered from 1. */
#define WATCH_OF(r) ((r)->plugin_ctx[0])

/* lighttpd's own readers of bodies, for HTTP/1 and HTTP/2. */
static handler_t (*stock_readers[2])(request_st *r);

/* Show a chunk from this offset on. Returns the status to refuse the request with, or 0. */
static int show_chunk(request_st *r, const chunk *c, off_t from, off_t size)
{
    struct watch *watch = WATCH_OF(r);
    struct hf_request request = honeyfarm_describe(r);
    char copy[16 * 1024];
    while (from < size) {
        ssize_t got = size - from;
        if (c->type == FILE_CHUNK)
            got = chunk_file_pread(c->file.fd, copy, got < (ssize_t)sizeof copy ? (size_t)got : sizeof copy, c->offset + from);
        if (got <= 0)
            return 500;
        struct hf_text piece = {c->type == FILE_CHUNK ? copy : c->mem->ptr + c->offset + from, (size_t)got};
        if (hf_inspect_body(watch->inspection, &request, piece, false) == HF_BLOCK)
            return HF_BLOCKED_STATUS;
        from += got;
    }
    return 0;
}

static int show_news(request_st *r)
{
    struct watch *watch = WATCH_OF(r);
    chunkqueue *queue = &r->reqbody_queue;
    off_t start = queue->bytes_out;
    for (chunk *c = queue->first; c; c = c->next) {
        off_t size = (c->type == MEM_CHUNK ? (off_t)buffer_clen(c->mem) : c->file.length) - c->offset;
        /* lighttpd closes a temporary file once it is full. */
        bool reopen = c->type == FILE_CHUNK && c->file.fd < 0 && start + size > watch->shown;
        if (reopen && (c->file.fd = fdevent_open_cloexec(c->mem->ptr, 1, O_RDONLY, 0)) < 0)
            return 500;
        int status = show_chunk(r, c, watch->shown > start ? watch->shown - start : 0, size);
        if (reopen) {
            close(c->file.fd);
            c->file.fd = -1;
        }
        if (status)
            return status;
        start += size;
    }
    watch->shown = start;
    if (queue->bytes_in != r->reqbody_length)
        return 0;
    struct hf_request request = honeyfarm_describe(r);
    return hf_inspect_body(watch->inspection, &request, (struct hf_text){"", 0}, true) == HF_BLOCK ? HF_BLOCKED_STATUS : 0;
}

static handler_t read_body(request_st *r)
{
    handler_t result = stock_readers[r->http_version >= HTTP_VERSION_2](r);
    int status = WATCH_OF(r) && (result == HANDLER_GO_ON || result == HANDLER_WAIT_FOR_EVENT) ? show_news(r) : 0;
    return status ? http_response_reqbody_read_error(r, status) : result;
}

static void follow(request_st *r, struct hf_inspection *inspection)
{
    struct watch *watch = WATCH_OF(r) = ck_calloc(1, sizeof *watch);
    watch->inspection = inspection;
    if (r->reqbody_length && r->con->reqbody_read != read_body) {
        stock_readers[r->http_version >= HTTP_VERSION_2] = r->con->reqbody_read;
        r->con->reqbody_read = read_body;
    }
}

handler_t honeyfarm_inspect_head(request_st *r)
{
    if (r->loops_per_request || r->error_handler_saved_status || WATCH_OF(r) || !hf_inspects())
        return HANDLER_GO_ON;
    struct hf_request request = honeyfarm_describe(r);
    struct hf_inspection *inspection;
    hf_inspect_begin(&request);
    for (uint32_t i = 0; i < r->rqst_headers.used; i++) {
        const data_string *field = (const data_string *)r->rqst_headers.data[i];
        hf_inspect_header(honeyfarm_text(&field->key), honeyfarm_text(&field->value));
    }

    enum hf_verdict verdict = hf_inspect_head(&request, r->reqbody_length != 0, &inspection);
    if (verdict == HF_REPLAY && honeyfarm_hook(r, HF_REPLAY_CVE) == HF_DIVERTED)
        return HANDLER_ERROR;
    if (inspection)
        follow(r, inspection);
    return verdict == HF_PASS ? HANDLER_GO_ON : http_response_reqbody_read_error(r, HF_BLOCKED_STATUS);
}

void honeyfarm_inspect_end(request_st *r)
{
    struct watch *watch = WATCH_OF(r);
    if (!watch)
        return;
    hf_inspect_end(watch->inspection, r->http_status);
    free(watch);
    WATCH_OF(r) = NULL;
}
