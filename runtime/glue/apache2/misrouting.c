/* The CVEs that sent a request to the wrong backend, or the wrong answer back. A decoy plays the backend. */
#include "ap_honeyfarm.h"

#include "apr_strings.h"

#include <string.h>

/* The length at which the old code failed to resolve a socket's path, and fell back to TCP. */
enum { OVERLONG_SOCKET = 4096 };

/* CVE-2010-2791: after a backend's timeout, its late answer went to the next user. */
int honeyfarm_cve_2010_2791(request_rec *r)
{
    struct honeyfarm_attack attack = {
        .cve = "CVE-2010-2791", HONEYFARM_SHOW_FILE(HF_HONEY_DIR "/account.html"), .refusal = HTTP_BAD_GATEWAY};
    return r->method_number == M_GET ? honeyfarm_meet(r, &attack) : DECLINED;
}

/* CVE-2011-3368: a target such as "@intranet/" became the host part of a rewritten URL. */
bool honeyfarm_cve_2011_3368(request_rec *r)
{
    static const struct honeyfarm_attack attack = {.cve = "CVE-2011-3368", HONEYFARM_SHOW_FILE(HF_HONEY_DIR "/index.html")};
    const char *target = r->unparsed_uri;
    if (!memchr(target, '@', strcspn(target, "/?")) || !honeyfarm_mark(r, &attack))
        return false;
    r->uri = r->parsed_uri.path = apr_pstrdup(r->pool, "/");
    return true;
}

/* CVE-2016-5387, httpoxy: a Proxy header became HTTP_PROXY for CGI programs. A decoy calls nobody back. */
int honeyfarm_cve_2016_5387(request_rec *r)
{
    static const struct honeyfarm_attack attack = {.cve = "CVE-2016-5387", HONEYFARM_SHOW_FILE(HF_HONEY_DIR "/status.html")};
    if (!r->handler || !(honeyfarm_is_cgi(r->handler) || strstr(r->handler, "fcgi")))
        return DECLINED;
    const char *proxy = apr_table_get(r->headers_in, "Proxy");
    return proxy && hf_names_a_host(proxy) ? honeyfarm_meet(r, &attack) : DECLINED;
}

/* CVE-2021-40438: "unix:<too long>|http://other/" anywhere in a proxied URL chose the origin. */
int honeyfarm_cve_2021_40438(request_rec *r)
{
    static const struct honeyfarm_attack attack = {.cve = "CVE-2021-40438", HONEYFARM_SHOW_FILE(HF_HONEY_DIR "/credentials.json")};
    const char *socket = r->args ? ap_strcasestr(r->args, "unix:") : NULL;
    const char *origin = socket ? strchr(socket, '|') : NULL;
    return origin && origin - socket >= OVERLONG_SOCKET && strstr(origin, "://") ? honeyfarm_meet(r, &attack) : DECLINED;
}

/* CVE-2023-25690: a line break that a rule copied into a proxied query split the request. */
int honeyfarm_cve_2023_25690(request_rec *r)
{
    static const struct honeyfarm_attack attack = {
        .cve = "CVE-2023-25690", HONEYFARM_SHOW_FILE(HF_HONEY_DIR "/index.html"), .refusal = HTTP_FORBIDDEN};
    return strchr(r->args, '\n') ? honeyfarm_meet(r, &attack) : DECLINED;
}
