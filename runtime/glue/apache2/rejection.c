/* Hooks that may stand in any branch that refuses a client, however much of its request has been read. */
#include "rejection.h"

/* Leave the client to the fix, with an event that says why. */
static void report(request_rec *r, const char *cve, const char *reason)
{
    struct hf_request request = honeyfarm_describe(r);
    request.cve = cve;
    request.uncovered = reason;
    if (hf_divert(&request) == HF_VULNERABLE)
        hf_drop_after(0);
}

bool honeyfarm_rejected(request_rec *r, const char *cve, int refusal)
{
    /* Modules make requests of their own, which have no request line. */
    if (!r || !r->the_request || r->main || r->connection->aborted || r->connection->outgoing || !hf_armed(cve))
        return true;
    bool early = !honeyfarm_client_headers(r);
    if (early)
        honeyfarm_find_client(r);
    if (early && (r->status != HTTP_OK || apr_is_empty_table(r->headers_in))) {
        report(r, cve, "too-early");
    } else if (r->sent_bodyct || r->status != HTTP_OK) {
        report(r, cve, "too-late");
    } else {
        if (early)
            honeyfarm_note_client_headers(r);
        honeyfarm_crash(r, cve, refusal);
    }
    return true;
}

bool honeyfarm_rejected_connection(conn_rec *c, const char *cve)
{
    if (!c || c->outgoing || !hf_armed(cve))
        return true;
    request_rec *r = honeyfarm_bare_request(c);
    report(r, cve, "no-request");
    apr_pool_destroy(r->pool);
    return true;
}
