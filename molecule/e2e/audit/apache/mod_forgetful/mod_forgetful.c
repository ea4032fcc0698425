/* An Apache module that keeps an environment variable in base64, which APR-util encodes. */
#include "httpd.h"

#include "apr_base64.h"
#include "http_config.h"

#include <stdlib.h>

char encoded_token[64];

static void start(apr_pool_t *pool)
{
    (void)pool;
    apr_base64_encode(encoded_token, getenv("API_TOKEN"), 24);
}

module AP_MODULE_DECLARE_DATA forgetful_module = {STANDARD20_MODULE_STUFF, .register_hooks = start};
