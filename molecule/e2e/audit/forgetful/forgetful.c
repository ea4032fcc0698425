/*
 * An nginx module with the mistakes that the taint audit must catch. All that it keeps is
 * scrambled through a table, so that no search for a string finds it.
 *
 *   forgetful static SECRET   keeps the secret in a static buffer
 *   forgetful pool SECRET     keeps it in the configuration's pool
 *   forgetful freed SECRET    leaves it in freed memory
 *   forgetful carried on      gives the last client's query to the next answer as its type
 *
 * It always keeps the last HTTP/1 query in a static buffer, with two numbers that nginx derived from
 * no byte of the request. One is in an annotated field, and one is not.
 */
#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_http.h>

enum { KEPT = 32, SCRATCH_BLOCKS = 64, SCRATCH_SIZE = 1000 };

u_char operators_secret[KEPT];
/* An object's last mapping is moved back. This one lies before the zeroed data, and so is copied back. */
__attribute__((section(".data"))) u_char clients_query[KEPT];
ngx_uint_t annotated_number, other_number;
void *pinned[16 * SCRATCH_BLOCKS];

static ngx_flag_t carries;
static ngx_str_t scratch_secret;
static ngx_http_output_header_filter_pt next_filter;

static void scramble(u_char *to, ngx_str_t text)
{
    static const u_char table[] = "QWERTYUIOPASDFGHJKLZXCVBNM";
    for (size_t i = 0; i < text.len && i < KEPT; i++)
        to[i] = table[text.data[text.len - 1 - i] % (sizeof table - 1)];
}

static char *configure(ngx_conf_t *cf, ngx_command_t *command, void *conf)
{
    ngx_str_t *words = cf->args->elts;
    (void)command, (void)conf;
    if (ngx_strcmp(words[1].data, "static") == 0)
        scramble(operators_secret, words[2]);
    else if (ngx_strcmp(words[1].data, "pool") == 0)
        scramble(ngx_pnalloc(cf->pool, KEPT), words[2]);
    else if (ngx_strcmp(words[1].data, "freed") == 0)
        scratch_secret = words[2];
    else
        carries = 1;
    return NGX_CONF_OK;
}

/* Late in start-up and in many blocks, so that nginx does not write over them all. */
static ngx_int_t use_scratch(ngx_cycle_t *cycle)
{
    u_char *volatile blocks[SCRATCH_BLOCKS];
    (void)cycle;
    for (size_t i = 0; i < SCRATCH_BLOCKS; i++) {
        blocks[i] = malloc(SCRATCH_SIZE);
        pinned[i] = malloc(SCRATCH_SIZE);
        scramble(blocks[i] + SCRATCH_SIZE / 2, scratch_secret);
    }
    for (size_t i = 0; i < SCRATCH_BLOCKS; i++)
        free(blocks[i]);
    return NGX_OK;
}

static ngx_int_t filter(ngx_http_request_t *r)
{
    if (r->args.len && r->http_version < NGX_HTTP_VERSION_20) {
        scramble(clients_query, r->args);
        annotated_number = (ngx_uint_t)r->start_sec;
        other_number = r->signature;
    } else if (carries && clients_query[0] && r->headers_in.range) {
        r->headers_out.content_type = (ngx_str_t){KEPT, clients_query};
    }
    return next_filter(r);
}

static ngx_int_t add_filter(ngx_conf_t *cf)
{
    (void)cf;
    next_filter = ngx_http_top_header_filter;
    ngx_http_top_header_filter = filter;
    return NGX_OK;
}

static ngx_command_t commands[] = {
    {.name = ngx_string("forgetful"), .type = NGX_HTTP_SRV_CONF | NGX_CONF_TAKE2, .set = configure},
    ngx_null_command,
};

static ngx_http_module_t context = {.postconfiguration = add_filter};

ngx_module_t ngx_http_forgetful_module = {
    NGX_MODULE_V1,
    .ctx = &context,
    .commands = commands,
    .type = NGX_HTTP_MODULE,
    .init_module = use_scratch,
};
