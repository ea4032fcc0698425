/* The CVEs that crashed or hung a worker. A decoy shows only that. */
#include "ap_honeyfarm.h"

#include "apr_lib.h"

enum { HANG_MS = 20000 };

/* CVE-2005-3357: plain HTTP on a TLS port made the 400 page's access check follow a null pointer. */
int honeyfarm_cve_2005_3357(request_rec *r)
{
    return honeyfarm_crash(r, "CVE-2005-3357", HTTP_BAD_REQUEST);
}

/* CVE-2010-1452: so did a URI without a path in WebDAV's If header. */
int honeyfarm_cve_2010_1452(request_rec *r)
{
    return honeyfarm_crash(r, "CVE-2010-1452", HTTP_BAD_REQUEST);
}

static int hang(request_rec *r, const void *facts)
{
    (void)r, (void)facts;
    hf_drop_after(HANG_MS);
}

/* CVE-2009-1890: the proxy looped for ever on a length that was only partly a number. */
bool honeyfarm_cve_2009_1890(request_rec *r, const char *length)
{
    const char *rest = length;
    while (apr_isdigit(*rest))
        rest++;
    return rest > length && *rest && *rest != ',' && honeyfarm_mark(r, &(struct honeyfarm_attack){.cve = "CVE-2009-1890", .act = hang});
}
