/* The banner and error pages of a persona. */
#include "ap_honeyfarm.h"

#include "apr_strings.h"
#include "http_core.h"

static struct hf_text banner_for(request_rec *r)
{
    if (!r || !hf_has_persona())
        return (struct hf_text){NULL, 0};
    struct hf_client client = honeyfarm_client(r);
    if (honeyfarm_client_headers(r))
        return hf_banner(&client);

    /* The request failed before any module could say who the client is. */
    request_rec *bare = honeyfarm_bare_request(r->connection);
    client.source = honeyfarm_client(bare).source;
    struct hf_text banner = hf_banner(&client);
    apr_pool_destroy(bare->pool);
    return banner;
}

const char *honeyfarm_banner(request_rec *r)
{
    struct hf_text banner = banner_for(r);
    return banner.len ? apr_pstrmemdup(r->pool, banner.data, banner.len) : ap_get_server_banner();
}

const char *honeyfarm_doctype(request_rec *r)
{
    return banner_for(r).len ? DOCTYPE_HTML_2_0 : DOCTYPE_HTML_4_01;
}
