/* A hook that may stand in any branch that refuses a request, however much of it has been read. */
#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

#include "ngx_honeyfarm.h"
#include "ngx_honeyfarm_rejection.h"

/* Leave the request to the fix, with an event that says why. */
static void report(ngx_http_request_t *r, const char *cve, const char *reason)
{
    if (ngx_connection_local_sockaddr(r->connection, NULL, 0) != NGX_OK)
        return;
    struct hf_request request = {
        .cve = cve,
        .client = ngx_honeyfarm_client(r),
        .method = ngx_honeyfarm_text(r->method_name),
        .url = ngx_honeyfarm_text(r->unparsed_uri),
        .tls = r->connection->ssl != NULL,
        .multiplexed = r->http_version >= NGX_HTTP_VERSION_20,
        .uncovered = reason,
    };
    if (hf_divert(&request) == HF_VULNERABLE)
        hf_drop_after(0);
}

/* Take the next line off the input, without its ending. False if there is no whole line. */
static bool take_line(ngx_buf_t *input, ngx_str_t *line)
{
    u_char *end = ngx_strlchr(input->pos, input->last, LF);
    if (end == NULL)
        return false;
    *line = (ngx_str_t){(size_t)(end - input->pos) - (end > input->pos && end[-1] == CR), input->pos};
    input->pos = end + 1;
    return true;
}

static bool add_header(ngx_http_request_t *r, ngx_str_t line)
{
    u_char *end = line.data + line.len, *colon = ngx_strlchr(line.data, end, ':');
    u_char *value = colon ? colon + 1 : end;
    ngx_table_elt_t *header = ngx_list_push(&r->headers_in.headers);
    if (header == NULL)
        return false;
    while (value < end && *value == ' ')
        value++;
    *header = (ngx_table_elt_t){
        .key = {(size_t)((colon ? colon : end) - line.data), line.data},
        .value = {(size_t)(end - value), value},
    };
    if (!r->headers_in.host && header->key.len == 4 && ngx_strncasecmp(line.data, (u_char *)"Host", 4) == 0)
        r->headers_in.host = header;
    return true;
}

/*
 * Give a copy of a request the lines that nginx has not parsed: the agent needs the whole head to
 * tell whether the request may be someone else's. False if the head has not all arrived.
 */
static bool finish_head(ngx_http_request_t *copy, ngx_buf_t *input)
{
    ngx_list_part_t *parsed = &copy->main->headers_in.headers.part;
    ngx_str_t line;
    if (ngx_list_init(&copy->headers_in.headers, copy->pool, 20, sizeof(ngx_table_elt_t)) != NGX_OK)
        return false;
    for (; parsed; parsed = parsed->next) {
        for (ngx_uint_t i = 0; i < parsed->nelts; i++) {
            ngx_table_elt_t *header = ngx_list_push(&copy->headers_in.headers);
            if (header == NULL)
                return false;
            *header = ((ngx_table_elt_t *)parsed->elts)[i];
        }
    }
    if (copy->request_line.len == 0) {
        input->pos = copy->request_start;
        if (input->pos < input->start || input->pos > input->last || !take_line(input, &copy->request_line))
            return false;
    }
    /* The parser stops inside a line that came in pieces, and ends a parsed line with a zero. */
    if (input->pos > input->start && input->pos[-1] != LF && input->pos[-1] != '\0')
        return false;
    /* A line that was parsed and never stored is the one that the fix refuses. */
    u_char *name = copy->header_name_start, *colon = copy->header_name_end;
    if (name >= input->start && name < colon && colon < input->pos && *colon == ':')
        input->pos = name;
    while (take_line(input, &line)) {
        if (line.len == 0)
            return true;
        if (!add_header(copy, line))
            return false;
    }
    return false;
}

static void divert_early(ngx_http_request_t *r, const char *cve, ngx_int_t refusal)
{
    ngx_http_request_t copy = *r;
    ngx_buf_t input = *r->header_in;
    /* nginx has taken the empty line already if the check is on the head as a whole. */
    bool whole = r->http_state == NGX_HTTP_PROCESS_REQUEST_STATE;
    if (!whole && !finish_head(&copy, &input)) {
        report(r, cve, "too-early");
        return;
    }
    copy.main = &copy;
    copy.header_in = &input;
    ngx_honeyfarm_crash(&copy, cve, refusal);
    r->err_status = copy.err_status;
}

/* A hook may stand in one of the handlers that find the client. */
static bool finding_client;

/* The servers of a port's last address, which is its wildcard if it has one. */
static ngx_http_addr_conf_t *servers_of(const ngx_connection_t *c)
{
    const ngx_http_port_t *port = c->listening->servers;
    if (c->listening->sockaddr->sa_family == AF_INET6)
        return &((ngx_http_in6_addr_t *)port->addrs)[port->naddrs - 1].conf;
    return &((ngx_http_in_addr_t *)port->addrs)[port->naddrs - 1].conf;
}

ngx_flag_t ngx_honeyfarm_rejected_connection(ngx_connection_t *c, const char *cve)
{
    if (c == NULL || c->listening == NULL || c->listening->handler != ngx_http_init_connection || finding_client || !hf_armed(cve))
        return 1;
    /* Only a request can learn the client from a PROXY header. It is made on a copy, to leave the connection as it is. */
    ngx_http_connection_t http = {.addr_conf = servers_of(c), .conf_ctx = servers_of(c)->default_server->ctx};
    ngx_http_log_ctx_t context = {.connection = c};
    ngx_log_t log = *c->log;
    ngx_connection_t copy = *c;
    log.data = &context;
    copy.log = &log;
    copy.data = &http;
    finding_client = true;
    ngx_http_request_t *r = ngx_honeyfarm_begin_bare_request(&copy);
    finding_client = false;
    if (r) {
        report(r, cve, "no-request");
        ngx_http_free_request(r, 0);
    }
    return 1;
}

ngx_flag_t ngx_honeyfarm_rejected(ngx_http_request_t *r, const char *cve, ngx_int_t refusal)
{
    /* Parsers are shared: once a backend has the request, what they refuse is its answer. */
    if (r == NULL || r != r->main || (r->upstream && r->upstream->request_sent) || r->connection->error || !hf_armed(cve))
        return 1;
    bool early = r->phase_handler == 0;
    if (finding_client)
        return 1;
    finding_client = true;
    if (early)
        ngx_honeyfarm_find_client(r);
    finding_client = false;

    refusal = refusal ? refusal : NGX_DECLINED;
    if (r->header_sent)
        report(r, cve, "too-late");
    else if (!early)
        ngx_honeyfarm_crash(r, cve, refusal);
    else if (r->http_version >= NGX_HTTP_VERSION_20)
        report(r, cve, "multiplexed");
    else
        divert_early(r, cve, refusal);
    return 1;
}
