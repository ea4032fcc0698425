/* The CVEs for which a decoy only drops the connection. */
#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "ngx_honeyfarm.h"

/* A request whose URI is this very string is marked. */
static u_char marked_uri[] = "/";

static ngx_int_t drop_or_refuse(ngx_http_request_t *r, const void *refusal)
{
    (void)r;
    if (hf_role() == HF_IN_DECOY)
        hf_drop_after(0);
    return *(const ngx_int_t *)refusal;
}

ngx_int_t ngx_honeyfarm_crash(ngx_http_request_t *r, const char *cve, ngx_int_t refusal)
{
    ngx_honeyfarm_attack_t attack = {cve, NULL, drop_or_refuse, &refusal, sizeof refusal};
    switch (ngx_honeyfarm_divert(r, &attack)) {
    case HF_VULNERABLE:
        hf_drop_after(0);
    case HF_DIVERTED:
        return HF_LOGGED_STATUS;
    default:
        return NGX_DECLINED;
    }
}

/* CVE-2009-2629: stepping up from the root wrote before the start of the URI's buffer. */
ngx_flag_t ngx_honeyfarm_cve_2009_2629(ngx_http_request_t *r)
{
    struct hf_text url = {(const char *)r->uri_start, (size_t)(r->uri_end - r->uri_start)};
    if (!hf_find_climb(url, false) || !hf_armed("CVE-2009-2629"))
        return 0;
    r->uri = (ngx_str_t){sizeof marked_uri - 1, marked_uri};
    r->uri_ext = r->args_start = NULL;
    return 1;
}

ngx_int_t ngx_honeyfarm_meet_marked(ngx_http_request_t *r)
{
    if (r->uri.data != marked_uri || r->internal)
        return NGX_DECLINED;
    ngx_int_t rc = ngx_honeyfarm_crash(r, "CVE-2009-2629", NGX_HTTP_BAD_REQUEST);
    return rc == NGX_DECLINED ? NGX_HTTP_BAD_REQUEST : rc;
}
