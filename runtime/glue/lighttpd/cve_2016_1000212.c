/* CVE-2016-1000212, httpoxy: a Proxy header became HTTP_PROXY for CGI programs. A decoy calls nobody back. */
#include "li_honeyfarm.h"

#include "http_chunk.h"
#include "http_header.h"
#include "plugin.h"
#include "request.h"
#include "stat_cache.h"

#include <string.h>

static handler_t send_page(request_st *r, void *data)
{
    static const buffer path = {HF_HONEY_DIR "/status.html", sizeof HF_HONEY_DIR "/status.html", 0};
    stat_cache_entry *page = stat_cache_get_entry_open(&path, 1);
    (void)data;
    r->http_status = page && http_chunk_append_file_ref(r, page) == 0 ? 200 : 404;
    r->resp_body_finished = 1;
    http_header_response_set(r, HTTP_HEADER_CONTENT_TYPE, CONST_STR_LEN("Content-Type"), CONST_STR_LEN("text/html"));
    return HANDLER_FINISHED;
}

static void act(request_st *r)
{
    static const plugin stand_in = {.name = "page", .handle_subrequest = send_page};
    r->handler_module = &stand_in;
}

handler_t honeyfarm_cve_2016_1000212(request_st *r)
{
    const buffer *proxy = r->handler_module && strstr(r->handler_module->name, "cgi")
        ? http_header_request_get(r, HTTP_HEADER_OTHER, CONST_STR_LEN("Proxy"))
        : NULL;
    if (!proxy || !hf_names_a_host(proxy->ptr))
        return HANDLER_GO_ON;
    struct honeyfarm_attack attack = {.cve = "CVE-2016-1000212", .act = act};
    return honeyfarm_divert(r, &attack) == HF_DIVERTED ? HANDLER_ERROR : HANDLER_GO_ON;
}
