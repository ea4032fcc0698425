#include "httpd.h"

#include "http_config.h"
#include "http_protocol.h"

#include "bugs.h"

static void *from_pool(void *pool, size_t size)
{
    return apr_palloc(pool, size);
}

static int handle(request_rec *r)
{
    struct reply reply = answer_bug(r->unparsed_uri, strlen(r->unparsed_uri), r->pool, from_pool);
    if (!reply.data)
        return DECLINED;
    ap_set_content_length(r, (apr_off_t)reply.size);
    ap_rwrite(reply.data, (int)reply.size, r);
    return OK;
}

static void register_hooks(apr_pool_t *pool)
{
    (void)pool;
    ap_hook_handler(handle, NULL, NULL, APR_HOOK_FIRST);
}

module AP_MODULE_DECLARE_DATA buggy_module = {STANDARD20_MODULE_STUFF, .register_hooks = register_hooks};
