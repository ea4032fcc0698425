/* A lighttpd module that keeps an environment variable in hex, which lighttpd encodes. */
#include "first.h"

#include "buffer.h"
#include "plugin.h"

#include <stdlib.h>

char encoded_token[64];

int mod_forgetful_plugin_init(plugin *p)
{
    p->version = LIGHTTPD_VERSION_ID;
    p->name = "forgetful";
    li_tohex_lc(encoded_token, sizeof encoded_token, getenv("API_TOKEN"), 16);
    return 0;
}
