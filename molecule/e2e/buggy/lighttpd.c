#include "first.h"

#include "base.h"
#include "plugin.h"

#include "bugs.h"

/* lighttpd carves no buffers from pools. */
static handler_t handle(request_st *r, void *data)
{
    struct reply reply = answer_bug(BUF_PTR_LEN(&r->target), NULL, NULL);
    (void)data;
    if (!reply.data)
        return HANDLER_GO_ON;
    chunkqueue_append_mem(&r->write_queue, reply.data, reply.size);
    r->http_status = 200;
    r->resp_body_finished = 1;
    return HANDLER_FINISHED;
}

static void *start(void)
{
    return calloc(1, sizeof(plugin_data_base));
}

int mod_buggy_plugin_init(plugin *p)
{
    p->version = LIGHTTPD_VERSION_ID;
    p->name = "buggy";
    p->init = start;
    p->handle_uri_clean = handle;
    return 0;
}
