/* Looks for honeytokens in a request's head, and in the start of its body as that is read. */
#include "ap_honeyfarm.h"

#include "http_protocol.h"
#include "http_request.h"
#include "util_filter.h"

#include <string.h>

static ap_filter_rec_t *body_filter;

static void report(request_rec *r, const char *token)
{
    struct hf_request request = honeyfarm_describe(r);
    hf_report_token(&request, token);
}

static int lacks_token(void *token, const char *name, const char *value)
{
    (void)name;
    return !hf_find_token((struct hf_text){value, strlen(value)}, token);
}

/* A form comes in one read, so the filter leaves after the first that brings data. */
static apr_status_t watch_body(ap_filter_t *filter, apr_bucket_brigade *brigade, ap_input_mode_t mode, apr_read_type_e block,
                               apr_off_t wanted)
{
    char start[HF_TOKEN_BODY_MAX], token[HF_TOKEN_SIZE];
    apr_size_t size = sizeof start;
    apr_status_t status = ap_get_brigade(filter->next, brigade, mode, block, wanted);
    if (status != APR_SUCCESS || mode != AP_MODE_READBYTES || apr_brigade_flatten(brigade, start, &size) != APR_SUCCESS || !size)
        return status;
    if (hf_find_token((struct hf_text){start, size}, token))
        report(filter->r, token);
    ap_remove_input_filter(filter);
    return status;
}

static int watch_request(request_rec *r)
{
    char token[HF_TOKEN_SIZE];
    if (r->prev || !hf_watches_tokens())
        return DECLINED;
    if (!lacks_token(token, NULL, r->unparsed_uri) || !apr_table_do(lacks_token, token, r->headers_in, NULL))
        report(r, token);
    else if (r->method_number != M_GET)
        ap_add_input_filter_handle(body_filter, NULL, r, r->connection);
    return DECLINED;
}

void honeyfarm_watch_tokens(void)
{
    body_filter = ap_register_input_filter("HONEYFARM_TOKENS", watch_body, NULL, AP_FTYPE_CONTENT_SET);
    ap_hook_post_read_request(watch_request, NULL, NULL, APR_HOOK_MIDDLE);
}
