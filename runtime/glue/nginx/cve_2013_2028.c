/*
 * CVE-2013-2028. A chunk size that wrapped to a negative number made nginx 1.4.0 read the client's
 * next bytes into a 4 KB buffer on its stack, without limit. The decoy only shows the effect.
 */
#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>
#include <poll.h>

#include "ngx_honeyfarm.h"

enum { OLD_BUFFER_SIZE = 4096, QUIET_MS = 1000 };

typedef struct {
    ngx_flag_t answered;
} facts_t;

/* Take in what the client sends, for the recording, until the old worker would have died. */
static _Noreturn void absorb_and_die(ngx_connection_t *c)
{
    struct pollfd client = {.fd = c->fd, .events = POLLIN};
    u_char input[OLD_BUFFER_SIZE];
    ssize_t total = 0, got = 1;
    while (total <= OLD_BUFFER_SIZE && got > 0 && poll(&client, 1, QUIET_MS) > 0)
        total += got = read(c->fd, input, sizeof input);
    _exit(0);
}

static ngx_int_t act(ngx_http_request_t *r, const void *facts)
{
    if (hf_role() == HF_IN_DECOY)
        absorb_and_die(r->connection);
    r->discard_body = 1;
    return ((const facts_t *)facts)->answered ? NGX_HTTP_CLOSE : NGX_HTTP_BAD_REQUEST;
}

/* Whether the parser gave up on a size that would have gone negative, and not on bad syntax. */
static ngx_flag_t overflowed(const ngx_http_chunked_t *chunk)
{
    return chunk->size > NGX_MAX_OFF_T_VALUE / 16;
}

ngx_int_t ngx_honeyfarm_cve_2013_2028(ngx_http_request_t *r, ngx_buf_t *input)
{
    facts_t facts = {.answered = r->header_sent};
    ngx_str_t pending = {(size_t)(input->last - input->pos), input->pos};
    ngx_honeyfarm_attack_t attack = {"CVE-2013-2028", &pending, act, &facts, sizeof facts};

    if (!overflowed(r->request_body->chunked))
        return NGX_DECLINED;
    switch (ngx_honeyfarm_divert(r, &attack)) {
    case HF_VULNERABLE:
        absorb_and_die(r->connection);
    case HF_DIVERTED:
        return HF_LOGGED_STATUS;
    default:
        return NGX_DECLINED;
    }
}
