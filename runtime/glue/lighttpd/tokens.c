/* Looks for honeytokens in a request's head and body. */
#include "li_honeyfarm.h"

#include "array.h"
#include "chunk.h"
#include "request.h"

static void report(const request_st *r, const char *token)
{
    struct hf_request request = honeyfarm_describe(r);
    hf_report_token(&request, token);
}

void honeyfarm_watch_head(const request_st *r)
{
    char token[HF_TOKEN_SIZE];
    if (!hf_watches_tokens())
        return;
    bool found = hf_find_token(honeyfarm_text(&r->target_orig), token);
    for (uint32_t i = 0; !found && i < r->rqst_headers.used; i++)
        found = hf_find_token(honeyfarm_text(&((const data_string *)r->rqst_headers.data[i])->value), token);
    if (found)
        report(r, token);
}

/* A body that is streamed on, or kept in a file, is too large to be a form. */
void honeyfarm_watch_body(const request_st *r)
{
    char token[HF_TOKEN_SIZE];
    const chunk *first = r->reqbody_queue.first;
    if (!first || first->type != MEM_CHUNK || r->reqbody_queue.bytes_out)
        return;
    size_t size = buffer_clen(first->mem) - (size_t)first->offset;
    if (hf_find_token((struct hf_text){first->mem->ptr + first->offset, size < HF_TOKEN_BODY_MAX ? size : HF_TOKEN_BODY_MAX}, token))
        report(r, token);
}
