/*
 * CVE-2017-7529. Suffix ranges longer than the body started before it, and a sum of lengths that
 * overflowed passed the size check, so nginx sent the cache file's header. The decoy invents one.
 */
#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "ngx_honeyfarm.h"

#define CVE "CVE-2017-7529"
#define BOUNDARY "00000000000000000002"

enum { LEAK_MAX = 4096, BODY_MAX = 64 * 1024, TEXT_MAX = 2048 };

typedef struct {
    off_t length;
    time_t modified;
    u_char type[128];
} facts_t;

/* Fills in the first two suffix lengths. True if all of them together overflow. */
static ngx_flag_t suffixes_overflow(ngx_http_request_t *r, off_t first[2])
{
    const ngx_str_t *range = &r->headers_in.range->value;
    u_char *end = range->data + range->len;
    off_t sum = 0;
    ngx_uint_t count = 0;

    for (u_char *at = range->data + sizeof "bytes=" - 1, *next; at < end; at = next + 1) {
        next = ngx_strlchr(at, end, ',');
        next = next ? next : end;
        u_char *last = next;
        while (at < last && *at == ' ')
            at++;
        while (at < last && last[-1] == ' ')
            last--;
        off_t suffix = at < last && *at == '-' ? ngx_atoof(at + 1, (size_t)(last - at - 1)) : NGX_ERROR;
        if (suffix == NGX_ERROR)
            continue;
        if (count < 2)
            first[count++] = suffix;
        if (__builtin_add_overflow(sum, suffix, &sum))
            return 1;
    }
    return 0;
}

/* The last `size` bytes of a cache file's header. The binary fields before the key come as zeros. */
static u_char *put_cache_header(u_char *out, size_t size, ngx_http_request_t *r, const facts_t *facts)
{
    u_char text[TEXT_MAX], date[32], backend[64];
    size_t backend_size = hf_read_invented(HF_HONEY_DIR "/backend", backend, sizeof backend);
    *ngx_http_time(date, ngx_time() - ngx_time() % 300) = '\0';
    u_char *end = ngx_snprintf(text, sizeof text,
                               "\nKEY: http://%*s%V\n"
                               "HTTP/1.1 200 OK" CRLF "Date: %s" CRLF
                               "Content-Type: %s" CRLF "Content-Length: %O" CRLF "Connection: close" CRLF CRLF,
                               backend_size, backend, &r->unparsed_uri, date, facts->type, facts->length);
    size_t shown = ngx_min(size, (size_t)(end - text));
    ngx_memzero(out, size - shown);
    return ngx_cpymem(out + size - shown, end - shown, shown);
}

static u_char *put_part_header(u_char *out, off_t suffix, const facts_t *facts)
{
    return ngx_sprintf(out, CRLF "--" BOUNDARY CRLF "Content-Type: %s" CRLF "Content-Range: bytes %O-%O/%O" CRLF CRLF,
                       facts->type, facts->length - suffix, facts->length - 1, facts->length);
}

static ngx_int_t leak(ngx_http_request_t *r, const facts_t *facts)
{
    off_t suffixes[2] = {0, 0};
    suffixes_overflow(r, suffixes);
    size_t before = suffixes[0] > facts->length ? (size_t)ngx_min(suffixes[0] - facts->length, LEAK_MAX) : 0;
    size_t body = (size_t)ngx_min(ngx_min(suffixes[0], facts->length), BODY_MAX);

    ngx_buf_t *answer = ngx_create_temp_buf(r->pool, before + body + TEXT_MAX);
    if (answer == NULL || ngx_http_discard_request_body(r) != NGX_OK)
        return NGX_ERROR;
    u_char *out = put_cache_header(put_part_header(answer->pos, suffixes[0], facts), before, r, facts);
    ngx_memset(out, '\n', body);
    hf_read_invented(HF_HONEY_PAGE, out, body);
    answer->last = put_part_header(out + body, suffixes[1], facts);
    answer->last_buf = 1;

    r->headers_out.status = NGX_HTTP_PARTIAL_CONTENT;
    r->headers_out.status_line.len = 0;
    r->headers_out.last_modified_time = facts->modified;
    r->headers_out.charset.len = r->headers_out.content_type_len = 0;
    ngx_str_set(&r->headers_out.content_type, "multipart/byteranges; boundary=" BOUNDARY);
    ngx_http_clear_content_length(r);
    r->headers_out.content_length_n = answer->last - answer->pos;

    ngx_int_t rc = ngx_http_send_header(r);
    if (rc == NGX_ERROR || rc > NGX_OK || r->header_only)
        return rc;
    return ngx_http_output_filter(r, &(ngx_chain_t){answer, NULL});
}

static ngx_int_t act(ngx_http_request_t *r, const void *facts)
{
    off_t suffixes[2];
    ngx_honeyfarm_attack_t attack = {CVE, NULL, act, facts, sizeof(facts_t)};
    if (r->headers_in.range == NULL || r->headers_in.range->value.len < sizeof "bytes=" || !suffixes_overflow(r, suffixes))
        return NGX_DECLINED;
    return ngx_honeyfarm_divert(r, &attack) == HF_VULNERABLE ? leak(r, facts) : NGX_DECLINED;
}

ngx_int_t ngx_honeyfarm_cve_2017_7529(ngx_http_request_t *r)
{
    off_t suffixes[2];
    /* The request is replayed, so it must be one that may be repeated. */
    if (!suffixes_overflow(r, suffixes) || !(r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD))
        || r->headers_in.content_length_n > 0 || r->headers_in.chunked)
        return NGX_DECLINED;

    facts_t facts = {.length = r->headers_out.content_length_n, .modified = r->headers_out.last_modified_time};
    ngx_snprintf(facts.type, sizeof facts.type - 1, "%V", &r->headers_out.content_type);
    ngx_honeyfarm_attack_t attack = {CVE, NULL, act, &facts, sizeof facts};

    switch (ngx_honeyfarm_divert(r, &attack)) {
    case HF_VULNERABLE:
        /* The handler's own body must not follow. */
        if (leak(r, &facts) == NGX_ERROR)
            return NGX_ERROR;
        r->header_only = 1;
        return NGX_OK;
    case HF_DIVERTED:
        return NGX_ERROR;
    default:
        return NGX_DECLINED;
    }
}
