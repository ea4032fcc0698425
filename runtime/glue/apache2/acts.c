/* What decoys do for more than one CVE. */
#include "ap_honeyfarm.h"

#include "http_protocol.h"

#include <string.h>

int honeyfarm_meet(request_rec *r, const struct honeyfarm_attack *attack)
{
    switch (honeyfarm_divert(r, attack)) {
    case HF_VULNERABLE: {
        int status = attack->act(r, attack->facts);
        return status == OK ? DONE : status;
    }
    case HF_DIVERTED:
        return DONE;
    default:
        return DECLINED;
    }
}

int honeyfarm_crash(request_rec *r, const char *cve, int refusal)
{
    return honeyfarm_meet(r, &(struct honeyfarm_attack){.cve = cve, .act = honeyfarm_drop, .refusal = refusal});
}

int honeyfarm_drop(request_rec *r, const void *facts)
{
    (void)r, (void)facts;
    hf_drop_after(0);
}

int honeyfarm_send_file(request_rec *r, const void *path)
{
    const char *extension = strrchr(path, '.');
    char bytes[HUGE_STRING_LEN];
    apr_size_t size;
    apr_file_t *file;
    if (apr_file_open(&file, path, APR_READ, 0, r->pool) != APR_SUCCESS)
        return HTTP_NOT_FOUND;
    if (extension && strcmp(extension, ".html") == 0)
        ap_set_content_type(r, "text/html");
    else if (extension && strcmp(extension, ".json") == 0)
        ap_set_content_type(r, "application/json");
    while (size = sizeof bytes, apr_file_read(file, bytes, &size) == APR_SUCCESS)
        ap_rwrite(bytes, (int)size, r);
    return OK;
}
