/* Shows each request to the filter: its head once the client's address is known, and its body as that is read. */
#include "ap_honeyfarm.h"

#include "http_core.h"
#include "http_protocol.h"
#include "http_request.h"
#include "util_filter.h"

#include <honeyfarm_filter.h>
#include <string.h>

struct watch {
    request_rec *request;
    struct hf_inspection *inspection;
};

static ap_filter_rec_t *body_filter;
static apr_size_t watch_note;

static apr_status_t end_watch(void *data)
{
    struct watch *watch = data;
    const request_rec *last = watch->request;
    while (last->next)
        last = last->next;
    hf_inspect_end(watch->inspection, last->status);
    return APR_SUCCESS;
}

/* Answer as Apache's own filter does when a body is too long. */
static apr_status_t block(ap_filter_t *filter, apr_bucket_brigade *brigade)
{
    request_rec *r = filter->r;
    apr_brigade_cleanup(brigade);
    ap_remove_input_filter(filter);
    r->connection->keepalive = AP_CONN_CLOSE;
    APR_BRIGADE_INSERT_TAIL(brigade, ap_bucket_error_create(HF_BLOCKED_STATUS, NULL, r->pool, brigade->bucket_alloc));
    APR_BRIGADE_INSERT_TAIL(brigade, apr_bucket_eos_create(brigade->bucket_alloc));
    ap_pass_brigade(r->output_filters, brigade);
    apr_brigade_cleanup(brigade);
    return AP_FILTER_ERROR;
}

static apr_status_t inspect_body(ap_filter_t *filter, apr_bucket_brigade *brigade, ap_input_mode_t mode, apr_read_type_e wait,
                                 apr_off_t wanted)
{
    const struct watch *watch = filter->ctx;
    apr_status_t status = ap_get_brigade(filter->next, brigade, mode, wait, wanted);
    if (status != APR_SUCCESS || (mode != AP_MODE_READBYTES && mode != AP_MODE_GETLINE))
        return status;
    struct hf_request request = honeyfarm_describe(filter->r);
    for (apr_bucket *b = APR_BRIGADE_FIRST(brigade); b != APR_BRIGADE_SENTINEL(brigade); b = APR_BUCKET_NEXT(b)) {
        struct hf_text piece = {"", 0};
        if (!APR_BUCKET_IS_METADATA(b) && (status = apr_bucket_read(b, &piece.data, &piece.len, APR_BLOCK_READ)) != APR_SUCCESS)
            return status;
        if (hf_inspect_body(watch->inspection, &request, piece, APR_BUCKET_IS_EOS(b)) == HF_BLOCK)
            return block(filter, brigade);
    }
    return APR_SUCCESS;
}

static int inspect_header(void *unused, const char *name, const char *value)
{
    (void)unused;
    hf_inspect_header((struct hf_text){name, strlen(name)}, (struct hf_text){value, strlen(value)});
    return 1;
}

/* HTTP/2 may send a body that no header announces. */
static bool may_have_body(request_rec *r)
{
    return apr_table_get(r->headers_in, "Content-Length") || apr_table_get(r->headers_in, "Transfer-Encoding")
        || (r->connection->master && r->method_number != M_GET);
}

static void follow_body(request_rec *r, struct watch *watch)
{
    *ap_get_request_note(r, watch_note) = watch;
    if (watch && may_have_body(r))
        ap_add_input_filter_handle(body_filter, watch, r, r->connection);
}

static int inspect_head(request_rec *r)
{
    /* An internal redirect drops the request's filters. */
    if (r->prev) {
        follow_body(r, *ap_get_request_note(r->prev, watch_note));
        return DECLINED;
    }
    if (!hf_inspects())
        return DECLINED;
    struct hf_request request = honeyfarm_describe(r);
    struct watch watch = {.request = r};
    hf_inspect_begin(&request);
    apr_table_do(inspect_header, NULL, honeyfarm_client_headers(r), NULL);

    enum hf_verdict verdict = hf_inspect_head(&request, may_have_body(r), &watch.inspection);
    if (verdict == HF_REPLAY && honeyfarm_divert(r, &(struct honeyfarm_attack){.cve = HF_REPLAY_CVE}) == HF_DIVERTED)
        return DONE;
    if (watch.inspection) {
        struct watch *kept = memcpy(apr_palloc(r->pool, sizeof watch), &watch, sizeof watch);
        apr_pool_cleanup_register(r->pool, kept, end_watch, apr_pool_cleanup_null);
        follow_body(r, kept);
    }
    return verdict == HF_PASS ? DECLINED : HF_BLOCKED_STATUS;
}

void honeyfarm_inspect_requests(void)
{
    watch_note = ap_register_request_note();
    body_filter = ap_register_input_filter("HONEYFARM_FILTER", inspect_body, NULL, AP_FTYPE_PROTOCOL - 1);
    ap_hook_post_read_request(inspect_head, NULL, NULL, APR_HOOK_FIRST + 2);
}
