/*
 * CVE-2014-2323 and CVE-2014-2324. lighttpd 1.4.34 let any text follow a bracketed address in Host,
 * and put it into an SQL query or a virtual host's path. A decoy accepts such a host too.
 */
#include "li_honeyfarm.h"

#include "request.h"

#include <string.h>

static const char *after_address(const request_st *r)
{
    const char *bracket = r->http_host && r->http_host->ptr[0] == '[' ? strchr(r->http_host->ptr, ']') : NULL;
    return bracket ? bracket + 1 : "";
}

/* The decoy has no database, and serves its default site. */
enum hf_outcome honeyfarm_cve_2014_2323(request_st *r)
{
    return strchr(after_address(r), '\'') ? honeyfarm_hook(r, "CVE-2014-2323") : HF_PATCHED;
}

enum hf_outcome honeyfarm_cve_2014_2324(request_st *r)
{
    const char *rest = after_address(r);
    return strstr(rest, "/..") && !strchr(rest, '\'') ? honeyfarm_hook(r, "CVE-2014-2324") : HF_PATCHED;
}

/* As mod_simple_vhost did, with the real root in place of the virtual host's folder. */
void honeyfarm_move_root(request_st *r)
{
    if (hf_role() != HF_IN_DECOY || *after_address(r) != '/')
        return;
    buffer_copy_path_len2(&r->physical.doc_root, BUF_PTR_LEN(r->conf.document_root), after_address(r), strlen(after_address(r)));
}
