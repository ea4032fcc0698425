/* The banner and error pages of a persona. */
#include "li_honeyfarm.h"

#include "ck.h"
#include "http_kv.h"
#include "request.h"

#include <string.h>

/* Requests keep a pointer to their tag, so each banner that the operator has ever set stays. */
static const buffer *tag_for(struct hf_text banner)
{
    static struct tag {
        struct tag *next;
        buffer text;
    } *tags;
    struct tag *tag = tags;
    while (tag && !buffer_eq_slen(&tag->text, banner.data, banner.len))
        tag = tag->next;
    if (!tag) {
        tag = ck_calloc(1, sizeof *tag);
        tag->next = tags;
        tags = tag;
        /* The HTTP/2 module expects the header's name after the terminating NUL. */
        buffer_append_str2(&tag->text, banner.data, banner.len, CONST_STR_LEN("\0server"));
        buffer_truncate(&tag->text, (uint32_t)banner.len);
    }
    return &tag->text;
}

static struct hf_text banner_for(const request_st *r)
{
    if (!hf_has_persona())
        return (struct hf_text){NULL, 0};
    struct hf_client client = honeyfarm_client(r);
    return hf_banner(&client);
}

void honeyfarm_set_banner(request_st *r)
{
    struct hf_text banner = banner_for(r);
    if (banner.len)
        r->conf.server_tag = tag_for(banner);
}

/* "404 - Not Found" */
static void append_title(buffer *page, int status)
{
    buffer *line = buffer_init();
    http_status_append(line, status);
    buffer_append_str3(page, line->ptr, 3, CONST_STR_LEN(" -"), line->ptr + 3, buffer_clen(line) - 3);
    buffer_free(line);
}

void honeyfarm_error_page(request_st *r, buffer *page)
{
    if (banner_for(r).len == 0)
        return;
    buffer_copy_string(page, "<?xml version=\"1.0\" encoding=\"iso-8859-1\"?>\n"
                             "<!DOCTYPE html PUBLIC \"-//W3C//DTD XHTML 1.0 Transitional//EN\"\n"
                             "         \"http://www.w3.org/TR/xhtml1/DTD/xhtml1-transitional.dtd\">\n"
                             "<html xmlns=\"http://www.w3.org/1999/xhtml\" xml:lang=\"en\" lang=\"en\">\n"
                             " <head>\n  <title>");
    append_title(page, r->http_status);
    buffer_append_string(page, "</title>\n </head>\n <body>\n  <h1>");
    append_title(page, r->http_status);
    buffer_append_string(page, "</h1>\n </body>\n</html>\n");
}
