/*
 * CVE-2021-41773. Apache 2.4.49 missed a ".." with an encoded dot when it normalised a path, and
 * decoded it afterwards. In a decoy the path really leaves its alias.
 */
#include "ap_honeyfarm.h"

#include "apr_strings.h"
#include "http_config.h"
#include "http_core.h"
#include "http_request.h"

#include <string.h>

/* The number of dots in a segment made of nothing else, plain or encoded. */
static int count_dots(const char *segment, size_t size)
{
    int dots = 0;
    for (size_t at = 0; at < size; dots++) {
        if (segment[at] == '.')
            at++;
        else if (size - at >= 3 && ap_cstr_casecmpn(segment + at, "%2e", 3) == 0)
            at += 3;
        else
            return 0;
    }
    return dots;
}

/* The first ".." segment, if the path climbs above the root with the help of an encoded one. */
static const char *find_climb(const char *path)
{
    const char *first = NULL;
    bool encoded = false;
    long depth = 0;
    for (const char *segment = path; *segment; segment += strspn(segment, "/")) {
        size_t size = strcspn(segment, "/");
        int dots = count_dots(segment, size);
        if (dots == 2) {
            first = first ? first : segment;
            encoded |= size > 2;
            if (--depth < 0 && encoded)
                return first;
        } else if (size && dots != 1) {
            depth++;
        }
        segment += size;
    }
    return NULL;
}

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
    char *rest = apr_pstrdup(r->pool, climb);
    if (ap_unescape_url(rest) != OK || apr_filepath_merge(&r->filename, folder, rest, 0, r->pool) != APR_SUCCESS
        || apr_stat(&r->finfo, r->filename, APR_FINFO_MIN, r->pool) != APR_SUCCESS)
        return HTTP_NOT_FOUND;
    r->handler = runs_scripts ? "cgi-script" : NULL;
    int status = ap_invoke_handler(r);
    return status == OK ? DONE : status;
}

int honeyfarm_cve_2021_41773(request_rec *r)
{
    struct honeyfarm_attack attack = {.cve = "CVE-2021-41773"};
    apr_uri_t sent;
    /* The normaliser has already overwritten r->parsed_uri.path. */
    if (!ap_is_initial_req(r) || apr_uri_parse(r->pool, r->unparsed_uri, &sent) != APR_SUCCESS || !sent.path)
        return DECLINED;
    const char *climb = find_climb(sent.path);
    if (!climb || !hf_armed(attack.cve))
        return DECLINED;

    const char *folder = map_prefix(r, apr_pstrmemdup(r->pool, sent.path, (apr_size_t)(climb - sent.path)), &attack.executes);
    switch (honeyfarm_divert(r, &attack)) {
    case HF_VULNERABLE:
        return serve(r, folder, climb, attack.executes);
    case HF_DIVERTED:
        return DONE;
    default:
        return DECLINED;
    }
}
