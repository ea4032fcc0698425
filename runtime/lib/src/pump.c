#include "pump.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { STALL_MS = 30000 };

bool hf_await_client(int fd, short events)
{
    struct pollfd client = {.fd = fd, .events = events};
    return TEMP_FAILURE_RETRY(poll(&client, 1, STALL_MS)) > 0;
}

static ssize_t socket_read(void *fd, void *buffer, size_t size)
{
    return recv(*(int *)fd, buffer, size, MSG_DONTWAIT);
}

static bool socket_write(void *fd, const void *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(*(int *)fd, (const char *)buffer + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent > 0)
            done += (size_t)sent;
        else if (errno != EAGAIN || !hf_await_client(*(int *)fd, POLLOUT))
            return false;
    }
    return true;
}

/* Closing with unread input would reset the connection, and the client could lose the answer. */
static void socket_close(void *data)
{
    enum { LINGER_MS = 1000, LINGER_READS = 64 };
    struct pollfd client = {.fd = *(int *)data, .events = POLLIN};
    char ignored[HF_PUMP_CHUNK];
    shutdown(client.fd, SHUT_WR);
    for (int i = 0; i < LINGER_READS && poll(&client, 1, LINGER_MS) > 0; i++)
        if (socket_read(data, ignored, sizeof ignored) <= 0)
            break;
}

struct hf_stream hf_socket_stream(int *fd)
{
    return (struct hf_stream){socket_read, socket_write, socket_close, fd};
}

/*
 * Move the client's bytes inward until one side would block, since a decoder may hold more than
 * poll shows. Returns false once no more can follow.
 */
static bool move_inbound(struct hf_pump *pump, char buffer[HF_PUMP_CHUNK])
{
    for (;;) {
        if (pump->backlog.len == 0) {
            ssize_t got = pump->client.read(pump->client.data, buffer, HF_PUMP_CHUNK);
            if (got <= 0)
                return got < 0 && errno == EAGAIN;
            pump->backlog = (struct hf_text){buffer, (size_t)got};
        }
        ssize_t sent = send(pump->inner, pump->backlog.data, pump->backlog.len, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0)
            return errno == EAGAIN;
        pump->backlog.data += sent;
        pump->backlog.len -= (size_t)sent;
    }
}

bool hf_pump_run(struct hf_pump *pump)
{
    char in[HF_PUMP_CHUNK], out[HF_PUMP_CHUNK];
    bool reading = true, answered = false;

    for (;;) {
        if (reading && !(reading = move_inbound(pump, in)))
            shutdown(pump->inner, SHUT_WR);
        bool backed_up = reading && pump->backlog.len;
        struct pollfd ends[] = {
            {.fd = pump->inner, .events = POLLIN | (backed_up ? POLLOUT : 0)},
            {.fd = reading && !backed_up ? pump->client_fd : -1, .events = POLLIN},
        };
        if (TEMP_FAILURE_RETRY(poll(ends, 2, -1)) < 0)
            break;
        ssize_t got = recv(pump->inner, out, sizeof out, MSG_DONTWAIT);
        if (got < 0 && errno == EAGAIN)
            continue;
        answered |= got > 0;
        if (got <= 0 || !pump->client.write(pump->client.data, out, (size_t)got))
            break;
    }
    pump->backlog = (struct hf_text){NULL, 0};
    return answered;
}
