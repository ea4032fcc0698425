/*
 * Load several servers in turn, each for a few milliseconds at a time, so that all meet the same noise.
 * Usage: slices ADDRESS http|https CONNECTIONS SLICES MILLISECONDS PORT... <REQUEST
 * Prints the port, the answers and the seconds of each slice. Any status but 200 ends it.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CONNECTIONS_MAX = 64, SIDES_MAX = 16, PATIENCE_MS = 30000, AGAIN = -1 };

struct connection {
    int fd;
    SSL *tls;
    bool sent, reused;
    /* The answer so far. All of it is kept only until its head has come. */
    char buffer[65536];
    size_t held;
    bool has_head, chunked, closes;
    long missing;
};

struct side {
    struct sockaddr_in address;
    struct connection connections[CONNECTIONS_MAX];
};

static struct side sides[SIDES_MAX];
static SSL_CTX *context;
static char request[32768];
static int request_size;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void hang_up(struct connection *c)
{
    /* A reset leaves no port waiting. */
    setsockopt(c->fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    SSL_free(c->tls);
    close(c->fd);
    c->fd = 0;
    c->tls = NULL;
}

static ssize_t outcome(struct connection *c, ssize_t result)
{
    if (result > 0)
        return result;
    return (c->tls ? SSL_get_error(c->tls, result) == SSL_ERROR_WANT_READ : result < 0 && errno == EAGAIN) ? AGAIN : 0;
}

/* Over TLS this also makes the handshake, and is then called until that is done. */
static void send_request(struct connection *c)
{
    c->sent = outcome(c, c->tls ? SSL_write(c->tls, request, request_size) : write(c->fd, request, request_size)) != AGAIN;
}

static void ask(struct connection *c, const struct side *side)
{
    c->reused = c->fd != 0;
    if (!c->reused) {
        c->fd = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(c->fd, (const struct sockaddr *)&side->address, sizeof side->address))
            err(1, "connect to port %d", ntohs(side->address.sin_port));
        setsockopt(c->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        fcntl(c->fd, F_SETFL, O_NONBLOCK);
        if (context) {
            SSL_set_fd(c->tls = SSL_new(context), c->fd);
            SSL_set_connect_state(c->tls);
        }
    }
    c->held = 0;
    c->has_head = false;
    send_request(c);
}

static bool is_whole(struct connection *c)
{
    static const char last_chunk[] = "\r\n0\r\n\r\n";
    const size_t tail = sizeof last_chunk - 1;
    if (!c->has_head) {
        char *end = memmem(c->buffer, c->held, "\r\n\r\n", 4);
        if (!end)
            return false;
        *end = '\0';
        if (strncmp(c->buffer, "HTTP/1.1 200", 12) != 0)
            errx(1, "unexpected answer:\n%s", c->buffer);
        const char *length = strcasestr(c->buffer, "\nContent-Length:");
        c->has_head = true;
        c->chunked = strcasestr(c->buffer, "\nTransfer-Encoding:");
        c->closes = strcasestr(c->buffer, "\nConnection: close");
        c->missing = length ? atol(strchr(length, ':') + 1) + (end + 4 - c->buffer) : LONG_MAX;
    }
    if (c->chunked ? c->held >= tail && !memcmp(c->buffer + c->held - tail, last_chunk, tail) : (long)c->held >= c->missing)
        return true;
    if (c->held > tail) {
        memmove(c->buffer, c->buffer + c->held - tail, tail);
        c->missing -= c->held - tail;
        c->held = tail;
    }
    return false;
}

/* Go on with a readable connection. True once its answer is whole. */
static bool advance(struct connection *c, const struct side *side)
{
    if (!c->sent) {
        send_request(c);
        return false;
    }
    for (;;) {
        char *to = c->buffer + c->held;
        size_t room = sizeof c->buffer - c->held;
        ssize_t got = outcome(c, c->tls ? SSL_read(c->tls, to, room) : read(c->fd, to, room));
        if (got == AGAIN)
            return false;
        if (got == 0) {
            hang_up(c);
            if (c->has_head && !c->chunked && c->missing > LONG_MAX / 2)
                return true;
            /* A server may close a connection that is idle. */
            if (!c->reused || c->held)
                errx(1, "port %d broke off an answer", ntohs(side->address.sin_port));
            ask(c, side);
            return false;
        }
        c->held += got;
        if (is_whole(c)) {
            if (c->closes)
                hang_up(c);
            return true;
        }
    }
}

static void run_slice(struct side *side, int connections, double length)
{
    struct pollfd waiting[CONNECTIONS_MAX];
    double start = now();
    long answers = 0;
    for (int i = 0; i < connections; i++) {
        ask(&side->connections[i], side);
        waiting[i] = (struct pollfd){.fd = side->connections[i].fd, .events = POLLIN};
    }
    for (int busy = connections; busy;) {
        if (poll(waiting, connections, PATIENCE_MS) <= 0)
            errx(1, "port %d does not answer", ntohs(side->address.sin_port));
        for (int i = 0; i < connections; i++) {
            struct connection *c = &side->connections[i];
            if (!waiting[i].revents)
                continue;
            bool whole = advance(c, side), done = whole && now() - start >= length;
            answers += whole;
            busy -= done;
            if (whole && !done)
                ask(c, side);
            waiting[i].fd = done ? -1 : c->fd;
        }
    }
    printf("%d %ld %f\n", ntohs(side->address.sin_port), answers, now() - start);
}

int main(int argc, char **argv)
{
    int count = argc - 6, connections = count > 0 ? atoi(argv[3]) : 0;
    if (count < 1 || count > SIDES_MAX || connections < 1 || connections > CONNECTIONS_MAX)
        errx(2, "usage: slices ADDRESS http|https CONNECTIONS SLICES MILLISECONDS PORT... <REQUEST");
    signal(SIGPIPE, SIG_IGN);
    request_size = fread(request, 1, sizeof request, stdin);
    if (request_size == sizeof request)
        errx(2, "the request must be smaller than %zu bytes", sizeof request);
    if (strcmp(argv[2], "https") == 0)
        context = SSL_CTX_new(TLS_client_method());
    struct side *order[SIDES_MAX];
    for (int i = 0; i < count; i++) {
        order[i] = &sides[i];
        sides[i].address = (struct sockaddr_in){
            .sin_family = AF_INET, .sin_port = htons(atoi(argv[6 + i])), .sin_addr = {inet_addr(argv[1])}};
    }
    srandom(getpid());
    for (int slices = atoi(argv[4]); slices > 0; slices--) {
        /* In a fixed order, each side would always follow the same other one. */
        for (int left = count; left > 0; left--) {
            int pick = random() % left;
            struct side *side = order[pick];
            order[pick] = order[left - 1];
            order[left - 1] = side;
            run_slice(side, connections, atof(argv[5]) / 1000);
        }
    }
    return 0;
}
