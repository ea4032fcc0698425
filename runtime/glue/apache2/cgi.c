/*
 * CGI inside a decoy. mod_cgid would ask the real node's daemon, and both CGI modules would pass on
 * what the configuration puts into the environment and the headers, which may be secret.
 */
#include "ap_honeyfarm.h"

#include "apr_strings.h"
#include "apr_thread_proc.h"
#include "http_protocol.h"
#include "util_filter.h"
#include "util_script.h"

#include <string.h>

bool honeyfarm_is_cgi(const char *handler)
{
    return handler && (strcmp(handler, "cgi-script") == 0 || strcmp(handler, CGI_MAGIC_TYPE) == 0);
}

static const char *const *environment_for(request_rec *r)
{
    r->headers_in = apr_table_copy(r->pool, honeyfarm_client_headers(r));
    apr_table_clear(r->subprocess_env);
    ap_add_common_vars(r);
    ap_add_cgi_vars(r);
    return (const char *const *)ap_create_environment(r->pool, r->subprocess_env);
}

static apr_status_t start(request_rec *r, apr_proc_t *process)
{
    const char *const arguments[] = {r->filename, NULL};
    apr_procattr_t *attributes;
    apr_status_t status;
    if ((status = apr_procattr_create(&attributes, r->pool))
        || (status = apr_procattr_io_set(attributes, APR_CHILD_BLOCK, APR_CHILD_BLOCK, APR_NO_PIPE))
        || (status = apr_procattr_dir_set(attributes, ap_make_dirstr_parent(r->pool, r->filename)))
        || (status = apr_proc_create(process, r->filename, arguments, environment_for(r), attributes, r->pool)))
        return status;
    apr_pool_note_subprocess(r->pool, process, APR_KILL_AFTER_TIMEOUT);
    apr_file_pipe_timeout_set(process->in, r->server->timeout);
    return apr_file_pipe_timeout_set(process->out, r->server->timeout);
}

/* A program may stop reading. The rest of the body is then dropped. */
static int feed(request_rec *r, apr_file_t *input)
{
    char buffer[HUGE_STRING_LEN];
    long size = 0;
    int status = ap_setup_client_block(r, REQUEST_CHUNKED_DECHUNK);
    if (status == OK && ap_should_client_block(r))
        for (bool reading = true; (size = ap_get_client_block(r, buffer, sizeof buffer)) > 0;)
            reading = reading && apr_file_write_full(input, buffer, (apr_size_t)size, NULL) == APR_SUCCESS;
    apr_file_close(input);
    return size < 0 ? HTTP_BAD_REQUEST : status;
}

int honeyfarm_run_cgi(request_rec *r)
{
    apr_bucket_alloc_t *buckets = r->connection->bucket_alloc;
    apr_proc_t *process = apr_pcalloc(r->pool, sizeof *process);
    char line[MAX_STRING_LEN];

    hf_before_program();
    if (r->finfo.filetype != APR_REG)
        return r->finfo.filetype == APR_NOFILE ? HTTP_NOT_FOUND : HTTP_FORBIDDEN;
    if (start(r, process) != APR_SUCCESS)
        return HTTP_INTERNAL_SERVER_ERROR;
    int status = feed(r, process->in);
    if (status != OK)
        return status;

    apr_bucket_brigade *output = apr_brigade_create(r->pool, buckets);
    APR_BRIGADE_INSERT_TAIL(output, apr_bucket_pipe_create(process->out, buckets));
    APR_BRIGADE_INSERT_TAIL(output, apr_bucket_eos_create(buckets));
    if ((status = ap_scan_script_header_err_brigade(r, output, line)) != OK)
        return status;
    apr_table_unset(r->headers_out, "Content-Length");
    apr_table_unset(r->headers_out, "Transfer-Encoding");
    return ap_pass_brigade(r->output_filters, output) == APR_SUCCESS ? OK : AP_FILTER_ERROR;
}
