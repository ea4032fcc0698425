/* The CVEs that crashed or hung the server. A decoy shows only that. */
#include "li_honeyfarm.h"

#include "http_header.h"
#include "request.h"

#include <string.h>

enum { HANG_MS = 20000 };

static void drop(request_st *r)
{
    (void)r;
    hf_drop_after(0);
}

static void hang(request_st *r)
{
    (void)r;
    hf_drop_after(HANG_MS);
}

enum hf_outcome honeyfarm_crash(request_st *r, const char *cve)
{
    return honeyfarm_divert(r, &(struct honeyfarm_attack){.cve = cve, .act = drop});
}

/* CVE-2011-4362: a byte above 127 was a negative index into the base64 table. */
enum hf_outcome honeyfarm_cve_2011_4362(request_st *r, const char *credentials)
{
    for (; *credentials; credentials++)
        if (*credentials & 0x80)
            return honeyfarm_crash(r, "CVE-2011-4362");
    return HF_PATCHED;
}

/* CVE-2012-5533: the splitter of the Connection header never got past an empty item. */
enum hf_outcome honeyfarm_cve_2012_5533(request_st *r)
{
    const buffer *options = http_header_request_get(r, HTTP_HEADER_CONNECTION, CONST_STR_LEN("Connection"));
    const char *gap = options ? strstr(options->ptr, ",,") : NULL;
    if (!gap || gap == options->ptr || gap[strspn(gap, ", ")] == '\0')
        return HF_PATCHED;
    return honeyfarm_divert(r, &(struct honeyfarm_attack){.cve = "CVE-2012-5533", .act = hang});
}
