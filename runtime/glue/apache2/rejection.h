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
bool honeyfarm_rejected(request_rec *r, const char *cve, int refusal);

/* The same for a fix that has no request at hand. The client gets the fix's answer, and the operator an event. */
bool honeyfarm_rejected_connection(conn_rec *c, const char *cve);

#endif
