/*
 * CVE-2021-41773 and CVE-2021-42013. Apache 2.4.49 missed a ".." with an encoded dot when it
 * normalised a path, and decoded it afterwards; 2.4.50 did the same with one encoded twice. In a
 * decoy the path really leaves its alias.
 */
#include "ap_honeyfarm.h"

#include "apr_strings.h"
#include "http_config.h"
#include "http_core.h"
#include "http_request.h"

#include <string.h>

/* The folder that the harmless start of the path maps to. Only that start is ever looked up. */
static const char *map_prefix(request_rec *r, const char *prefix, bool *runs_scripts)
{
    static const char name[] = "x";
    request_rec *lookup = ap_sub_req_lookup_uri(apr_pstrcat(r->pool, prefix, name, NULL), r, NULL);
    char *file = apr_pstrcat(r->pool, lookup->filename ? lookup->filename : "", lookup->path_info, NULL);
    *runs_scripts = honeyfarm_is_cgi(lookup->handler);
    ap_destroy_sub_req(lookup);
    return *file == '/' ? ap_make_dirstr_parent(r->pool, file) : ap_document_root(r);
}

/* As on a server whose <Directory /> grants access, which the CVE needs. */
static int serve(request_rec *r, const char *folder, const char *climb, bool runs_scripts)
{
    char *rest = apr_pstrmemdup(r->pool, climb, strcspn(climb, "?"));
    if (ap_unescape_url(rest) != OK || apr_filepath_merge(&r->filename, folder, rest, 0, r->pool) != APR_SUCCESS
        || apr_stat(&r->finfo, r->filename, APR_FINFO_MIN, r->pool) != APR_SUCCESS)
        return HTTP_NOT_FOUND;
    r->handler = runs_scripts ? "cgi-script" : NULL;
    int status = ap_invoke_handler(r);
    return status == OK ? DONE : status;
}

static int traverse(request_rec *r, const char *cve, const char *url)
{
    struct honeyfarm_attack attack = {.cve = cve};
    const char *climb = *url == '/' ? hf_find_climb((struct hf_text){url, strlen(url)}, true) : NULL;
    if (!climb || !ap_is_initial_req(r) || !hf_armed(cve))
        return DECLINED;

    const char *folder = map_prefix(r, apr_pstrmemdup(r->pool, url, (apr_size_t)(climb - url)), &attack.executes);
    switch (honeyfarm_divert(r, &attack)) {
    case HF_VULNERABLE:
        return serve(r, folder, climb, attack.executes);
    case HF_DIVERTED:
        return DONE;
    default:
        return DECLINED;
    }
}

/* The normaliser has already overwritten r->parsed_uri.path. */
int honeyfarm_cve_2021_41773(request_rec *r)
{
    return traverse(r, "CVE-2021-41773", r->unparsed_uri);
}

int honeyfarm_cve_2021_42013(request_rec *r)
{
    char *once = apr_pstrdup(r->pool, r->unparsed_uri);
    if (hf_find_climb((struct hf_text){once, strlen(once)}, true))
        return DECLINED;
    /* It reports the stray percent signs, and decodes the rest all the same. */
    ap_unescape_url_ex(once, AP_UNESCAPE_URL_KEEP_SLASHES);
    return traverse(r, "CVE-2021-42013", once);
}
