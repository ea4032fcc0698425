/* CVE-2014-6271, Shellshock. The fix is in bash, so the check is ours. A decoy's bash lacks the fix. */
#include "li_honeyfarm.h"

#include "array.h"
#include "request.h"

enum hf_outcome honeyfarm_cve_2014_6271(request_st *r)
{
    for (uint32_t i = 0; i < r->rqst_headers.used; i++) {
        const buffer *value = &((const data_string *)r->rqst_headers.data[i])->value;
        if (value->used && hf_is_shell_function(value->ptr))
            return honeyfarm_divert(r, &(struct honeyfarm_attack){.cve = "CVE-2014-6271", .script = r->physical.path.ptr});
    }
    return HF_PATCHED;
}
