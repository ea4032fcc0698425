#include "first.h"

#include "base.h"
#include "chunk.h"
#include "http_header.h"
#include "plugin.h"

#include "flaws.h"

static const char *string_of(const buffer *b)
{
    return b && b->used ? b->ptr : "";
}

static handler_t claim(request_st *r, void *data)
{
    if (strncmp(r->uri.path.ptr, FLAWED_PREFIX, strlen(FLAWED_PREFIX)) == 0)
        r->handler_module = ((plugin_data_base *)data)->self;
    return HANDLER_GO_ON;
}

static handler_t serve(request_st *r, void *data)
{
    char copy[FLAWED_BODY_MAX], *body = copy;
    uint32_t size = sizeof copy;
    handler_t result = r->state == CON_STATE_READ_POST ? r->con->reqbody_read(r) : HANDLER_GO_ON;
    (void)data;
    if (result != HANDLER_GO_ON)
        return result;
    if (chunkqueue_peek_data(&r->reqbody_queue, &body, &size, r->conf.errh, 0))
        return HANDLER_ERROR;
    const buffer *note = http_header_request_get(r, HTTP_HEADER_OTHER, CONST_STR_LEN("X-Note"));
    r->http_status = flawed_serve(&(struct flawed_request){r->uri.path.ptr, string_of(&r->uri.query), string_of(note), body, size});
    r->resp_body_finished = 1;
    return HANDLER_FINISHED;
}

static void *start(void)
{
    return ck_calloc(1, sizeof(plugin_data_base));
}

int mod_flawed_plugin_init(plugin *p)
{
    p->version = LIGHTTPD_VERSION_ID;
    p->name = "flawed";
    p->init = start;
    p->handle_uri_clean = claim;
    p->handle_subrequest = serve;
    return 0;
}
