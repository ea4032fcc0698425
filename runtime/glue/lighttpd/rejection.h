/* What the patches of `honeyfarm patch new` call. */
#ifndef HONEYFARM_REJECTION_H
#define HONEYFARM_REJECTION_H

#include "li_honeyfarm.h"

#include "request.h"

/*
 * Say that a fix is about to refuse r, which may be NULL. The caller goes on with its refusal, on a
 * dead socket if the request was diverted. In a decoy this drops the connection and does not
 * return. The result is always true, for use inside a condition.
 */
static inline bool honeyfarm_rejected(const request_st *refused, const char *cve)
{
    request_st *r = (request_st *)(uintptr_t)refused;
    if (r && HONEYFARM_CALL(honeyfarm_crash, r, cve) == HF_DIVERTED) {
        /* lighttpd puts these back in place of the refusal's status, and runs no error handler. */
        r->error_handler_saved_status = HF_LOGGED_STATUS;
        r->error_handler_saved_method = r->http_method;
    }
    return true;
}

HONEYFARM_OPTIONAL enum hf_outcome honeyfarm_report_connection(const connection *con, const char *cve);

/* The same for a fix that has no request at hand. The client gets the fix's answer, and the operator an event. */
static inline bool honeyfarm_rejected_connection(const connection *con, const char *cve)
{
    if (con)
        (void)HONEYFARM_CALL(honeyfarm_report_connection, con, cve);
    return true;
}

#endif
