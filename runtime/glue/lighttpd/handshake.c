/* Connections that have no request yet, for Heartbleed. */
#include "li_honeyfarm.h"

#include "base.h"

#include <string.h>

connection *(*honeyfarm_connection_of)(void *ssl);

static int describe(void *ssl, struct sockaddr_storage *source, struct sockaddr_storage *local)
{
    const connection *con = honeyfarm_connection_of(ssl);
    memcpy(source, &con->dst_addr, sizeof con->dst_addr);
    memcpy(local, &con->srv_socket->addr, sizeof con->srv_socket->addr);
    return con->fd;
}

static void let_go(void *ssl)
{
    honeyfarm_let_go(honeyfarm_connection_of(ssl));
}

/* lighttpd logs any request that ends with a status. */
static void write_log(void *ssl, const char *id)
{
    honeyfarm_log_id(&honeyfarm_connection_of(ssl)->request, id);
}

const struct hf_handshake_glue honeyfarm_handshake_glue = {describe, let_go, write_log};
