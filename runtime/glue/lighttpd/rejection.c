/* A hook for a branch that refuses a whole connection. */
#include "rejection.h"

#include "base.h"

enum hf_outcome honeyfarm_report_connection(const connection *con, const char *cve)
{
    struct hf_request request = {
        .cve = cve,
        .client = {.source = &con->dst_addr.plain, .local = &con->srv_socket->addr.plain, .host = {"", 0}},
        .tls = con->is_ssl_sock,
        .multiplexed = con->hx != NULL,
        .uncovered = "no-request",
    };
    if (hf_divert(&request) == HF_VULNERABLE)
        hf_drop_after(0);
    return HF_PATCHED;
}
