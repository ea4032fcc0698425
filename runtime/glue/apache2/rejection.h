/* What the patches of `honeyfarm patch new` call. */
#ifndef HONEYFARM_REJECTION_H
#define HONEYFARM_REJECTION_H

#include "ap_honeyfarm.h"

/*
 * Say that a fix is about to refuse r, which may be NULL, with this status. The caller goes on with
 * its refusal, on a dead socket if the request was diverted. In a decoy this drops the connection
 * and does not return. The result is always true, for use inside a condition.
 * If the status is 0, a clone that gets no decoy serves the request again, for the fix to refuse.
 */
static inline bool honeyfarm_rejected(request_rec *r, const char *cve, int refusal)
{
    /* Modules make requests of their own, which have no request line, and an answer may have begun. */
    if (r && r->the_request && !r->sent_bodyct && !r->connection->aborted)
        honeyfarm_crash(r, cve, refusal);
    return true;
}

#endif
