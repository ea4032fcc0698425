/* The banner and error pages of a persona. */
#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "ngx_honeyfarm.h"

static ngx_http_output_header_filter_pt next_header_filter;

static struct hf_text banner_for(ngx_http_request_t *r)
{
    if (!hf_has_persona())
        return (struct hf_text){NULL, 0};
    if (r->main->phase_handler == 0)
        ngx_honeyfarm_find_client(r->main);
    struct hf_client client = ngx_honeyfarm_client(r);
    return hf_banner(&client);
}

/* Empty if there is no banner. */
static ngx_str_t around_banner(ngx_http_request_t *r, const char *before, const char *after)
{
    struct hf_text banner = banner_for(r);
    u_char *text = banner.len ? ngx_pnalloc(r->pool, strlen(before) + banner.len + strlen(after)) : NULL;
    return (ngx_str_t){text ? (size_t)(ngx_sprintf(text, "%s%*s%s", before, banner.len, banner.data, after) - text) : 0, text};
}

ngx_flag_t ngx_honeyfarm_server_line(ngx_http_request_t *r, ngx_str_t *line)
{
    *line = around_banner(r, "Server: ", CRLF);
    return line->len != 0;
}

void ngx_honeyfarm_error_page(ngx_http_request_t *r, ngx_str_t *page, u_char **tail, size_t *tail_size)
{
    static const char colour[] = " bgcolor=\"white\"";
    ngx_str_t ending = around_banner(r, "<hr><center>", "</center>" CRLF "</body>" CRLF "</html>" CRLF);
    u_char *body = ending.len && page->len ? ngx_strnstr(page->data, "<body", page->len) : NULL;
    u_char *old = body ? ngx_pnalloc(r->pool, page->len + sizeof colour) : NULL;
    if (old == NULL)
        return;
    size_t split = (size_t)(body - page->data) + strlen("<body");
    page->len = (size_t)(ngx_sprintf(old, "%*s%s%*s", split, page->data, colour, page->len - split, page->data + split) - old);
    page->data = old;
    *tail = ending.data;
    *tail_size = ending.len;
}

/* HTTP/1 has its own hook, which keeps the header in first place. */
static ngx_int_t set_banner(ngx_http_request_t *r)
{
    if (r->http_version >= NGX_HTTP_VERSION_20 && r == r->main && r->headers_out.server == NULL) {
        ngx_str_t banner = around_banner(r, "", "");
        ngx_table_elt_t *header = banner.len ? ngx_list_push(&r->headers_out.headers) : NULL;
        if (header)
            *header = (ngx_table_elt_t){.hash = 1, .key = ngx_string("Server"), .value = banner};
        r->headers_out.server = header;
    }
    return next_header_filter(r);
}

void ngx_honeyfarm_add_persona_filter(void)
{
    if (ngx_http_top_header_filter == set_banner)
        return;
    next_header_filter = ngx_http_top_header_filter;
    ngx_http_top_header_filter = set_banner;
}
