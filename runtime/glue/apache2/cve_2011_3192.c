/*
 * CVE-2011-3192. Apache 2.2.19 built one part for every range, however they overlapped, and skipped
 * invalid ones. The decoy answers likewise, with invented content and bounded memory.
 */
#include "ap_honeyfarm.h"

#include "apr_strings.h"
#include "http_core.h"
#include "http_protocol.h"
#include "http_request.h"
#include "mod_core.h"

#include <string.h>

enum { LONG_LIST = 10, PARTS_MAX = 64, PART_MAX = 64 * 1024 };

struct facts {
    apr_off_t size;
    apr_time_t modified;
    char type[128];
};

struct range {
    apr_off_t first, last;
};

static const char *ranges_of(request_rec *r)
{
    const char *header = apr_table_get(r->headers_in, "Range");
    return header && ap_cstr_casecmpn(header, "bytes=", 6) == 0 ? header + 6 : NULL;
}

/* Step past the next "first-last" or "first-" of the list. Other members are skipped. */
static bool next_range(const char **list, struct range *range)
{
    while (**list) {
        char *dash, *end;
        const char *member = *list;
        *list += strcspn(*list, ",");
        *list += strspn(*list, ", ");
        if (apr_strtoff(&range->first, member, &dash, 10) != APR_SUCCESS || dash == member || *dash != '-' || range->first < 0)
            continue;
        if (apr_strtoff(&range->last, dash + 1, &end, 10) != APR_SUCCESS || end == dash + 1)
            range->last = APR_INT64_MAX;
        return true;
    }
    return false;
}

static bool is_attack(const char *list)
{
    struct range range, before = {0, -1};
    int count = 0, overlaps = 0;
    bool backwards = false;
    for (; next_range(&list, &range); before = range) {
        count++;
        backwards |= range.first > range.last;
        overlaps += range.first <= before.last && range.last >= before.first;
    }
    return (backwards && count >= LONG_LIST) || overlaps >= LONG_LIST;
}

static void put_content(request_rec *r, struct range range)
{
    static char page[PART_MAX];
    apr_off_t size = (apr_off_t)hf_read_invented(HF_HONEY_PAGE, page, sizeof page);
    for (apr_off_t at = range.first; at <= range.last; at++)
        ap_rputc(at < size ? page[at] : '\n', r);
}

static int answer(request_rec *r, const void *known)
{
    const struct facts *facts = known;
    const char *list = ranges_of(r);
    struct range range;
    int status = ap_discard_request_body(r);
    if (status != OK)
        return status;

    r->status = HTTP_PARTIAL_CONTENT;
    ap_update_mtime(r, facts->modified);
    ap_set_last_modified(r);
    ap_set_accept_ranges(r);
    ap_set_content_type(r, apr_pstrcat(r->pool, "multipart/byteranges; boundary=", ap_multipart_boundary, NULL));
    for (int parts = 0; parts < PARTS_MAX && next_range(&list, &range);) {
        if (range.first > range.last || range.first >= facts->size)
            continue;
        if (range.last >= facts->size)
            range.last = facts->size - 1;
        if (range.last - range.first >= PART_MAX)
            range.last = range.first + PART_MAX - 1;
        ap_rprintf(r, CRLF "--%s" CRLF "Content-type: %s" CRLF "Content-range: bytes %" APR_OFF_T_FMT "-%" APR_OFF_T_FMT
                   "/%" APR_OFF_T_FMT CRLF CRLF, ap_multipart_boundary, facts->type, range.first, range.last, facts->size);
        put_content(r, range);
        parts++;
    }
    ap_rprintf(r, CRLF "--%s--" CRLF, ap_multipart_boundary);
    return OK;
}

int honeyfarm_cve_2011_3192(request_rec *r)
{
    const char *list = ranges_of(r);
    if (!list || r->method_number != M_GET || r->finfo.filetype != APR_REG || !is_attack(list))
        return DECLINED;
    struct facts facts = {.size = r->finfo.size, .modified = r->finfo.mtime};
    apr_cpystrn(facts.type, r->content_type ? r->content_type : "text/plain", sizeof facts.type);
    struct honeyfarm_attack attack = {.cve = "CVE-2011-3192", .act = answer, .facts = &facts, .facts_size = sizeof facts};
    return honeyfarm_meet(r, &attack);
}
