/* CVE-2014-6271, Shellshock. The fix is in bash, so the check is ours. A decoy's bash lacks the fix. */
#include "ap_honeyfarm.h"

static int is_harmless(void *context, const char *name, const char *value)
{
    (void)context, (void)name;
    return !hf_is_shell_function(value);
}

int honeyfarm_cve_2014_6271(request_rec *r)
{
    if (!honeyfarm_is_cgi(r->handler) || r->finfo.filetype != APR_REG)
        return DECLINED;
    const apr_table_t *headers = honeyfarm_client_headers(r);
    if (!headers || apr_table_do(is_harmless, NULL, headers, NULL))
        return DECLINED;
    struct honeyfarm_attack attack = {.cve = "CVE-2014-6271", .executes = true, .script = r->filename};
    return honeyfarm_divert(r, &attack) == HF_DIVERTED ? DONE : DECLINED;
}
