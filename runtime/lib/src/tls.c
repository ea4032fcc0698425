#include "pump.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

static ssize_t tls_read(void *ssl, void *buffer, size_t size)
{
    size_t got;
    ERR_clear_error();
    if (SSL_read_ex(ssl, buffer, size, &got))
        return (ssize_t)got;
    int error = SSL_get_error(ssl, 0);
    if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE)
        return 0;
    errno = EAGAIN;
    return -1;
}

static bool tls_write(void *ssl, const void *buffer, size_t size)
{
    for (size_t done = 0, sent; done < size;) {
        ERR_clear_error();
        if (SSL_write_ex(ssl, (const char *)buffer + done, size - done, &sent)) {
            done += sent;
            continue;
        }
        int error = SSL_get_error(ssl, 0);
        if ((error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE)
            || !hf_await_client(SSL_get_fd(ssl), error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT))
            return false;
    }
    return true;
}

static void tls_close(void *ssl)
{
    int fd = SSL_get_fd(ssl);
    SSL_shutdown(ssl);
    hf_socket_stream(&fd).close(&fd);
}

struct hf_stream hf_tls_stream(void *ssl)
{
    return (struct hf_stream){tls_read, tls_write, tls_close, ssl};
}
