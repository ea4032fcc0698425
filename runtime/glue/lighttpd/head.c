/*
 * The head of the latest request. Modules change a request's header table, and may add secrets to
 * it. Every check fires before another head is read, unless a module has waited for a backend.
 */
#include "li_honeyfarm.h"

#include "array.h"
#include "chunk.h"
#include "http_kv.h"
#include "request.h"

#include <string.h>

bool honeyfarm_site_changes_headers;

static struct {
    const request_st *request;
    uint32_t size;
    char bytes[HF_HEAD_MAX];
} latest;

void honeyfarm_saw_head(const request_st *r, const char *head, uint32_t size)
{
    latest.request = size <= sizeof latest.bytes ? r : NULL;
    latest.size = size;
    if (latest.request)
        memcpy(latest.bytes, head, size);
}

/* HTTP/2 has no head as text. */
static void rebuild(const request_st *r)
{
    buffer *head = chunk_buffer_acquire();
    buffer_append_str3(head, BUF_PTR_LEN(http_method_buf(r->http_method)), CONST_STR_LEN(" "), BUF_PTR_LEN(&r->target_orig));
    buffer_append_string_len(head, CONST_STR_LEN(" HTTP/2\r\n"));
    for (uint32_t i = 0; i < r->rqst_headers.used; i++) {
        const data_string *field = (const data_string *)r->rqst_headers.data[i];
        if (buffer_is_blank(&field->value))
            continue;
        buffer_append_str3(head, BUF_PTR_LEN(&field->key), CONST_STR_LEN(": "), BUF_PTR_LEN(&field->value));
        buffer_append_string_len(head, CONST_STR_LEN("\r\n"));
    }
    buffer_append_string_len(head, CONST_STR_LEN("\r\n"));
    honeyfarm_saw_head(r, head->ptr, buffer_clen(head));
    chunk_buffer_release(head);
}

void honeyfarm_saw_http2_head(const request_st *r)
{
    latest.request = NULL;
    if (honeyfarm_site_changes_headers)
        rebuild(r);
}

struct hf_text honeyfarm_head_of(const request_st *r)
{
    if (r->http_version == HTTP_VERSION_2 && !honeyfarm_site_changes_headers)
        rebuild(r);
    return (struct hf_text){latest.bytes, latest.request == r ? latest.size : 0};
}
