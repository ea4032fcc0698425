/* What the patches of `honeyfarm patch new` call. Include it after ngx_http.h. */
#ifndef NGX_HONEYFARM_REJECTION_H
#define NGX_HONEYFARM_REJECTION_H

/*
 * Say that a fix is about to refuse r, which may be NULL, with this status. The caller goes on with
 * its refusal, on a dead socket if the request was diverted. In a decoy this drops the connection
 * and does not return. The result is always 1, for use inside a condition.
 * If the status is 0, a clone that gets no decoy serves the request again, for the fix to refuse.
 */
ngx_flag_t ngx_honeyfarm_rejected(ngx_http_request_t *r, const char *cve, ngx_int_t refusal);

/* The same for a fix that has no request at hand. The client gets the fix's answer, and the operator an event. */
ngx_flag_t ngx_honeyfarm_rejected_connection(ngx_connection_t *c, const char *cve);

#endif
