/* Each signature has a connection of its own, so forks, threads, chroots and restarts need no care. */
#include "call.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#ifndef HK_PATIENCE_MS
#define HK_PATIENCE_MS 3000
#endif
/* systemd listens for the service. Anyone else who has taken the name must not learn a token. */
#ifndef HK_LISTENER
#define HK_LISTENER 0
#endif

enum { TRIES = 3 };

static const char HUNG[] = "the key service does not answer: restart honeyfarm-keys";

/*
 * A worker that waits serves nobody. So it waits for a hung service once, keeps that call open, and fails
 * handshakes at once until the call is answered or dropped.
 */
static struct {
    pthread_mutex_t lock;
    _Atomic pid_t process;
    int fd;
} unanswered = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool is_ours(void)
{
    return unanswered.process && unanswered.process == getpid();
}

static bool still_hung(void)
{
    if (!is_ours())
        return false;
    pthread_mutex_lock(&unanswered.lock);
    if (is_ours() && poll(&(struct pollfd){.fd = unanswered.fd, .events = POLLIN}, 1, 0) > 0) {
        close(unanswered.fd);
        unanswered.process = 0;
    }
    bool hung = is_ours();
    pthread_mutex_unlock(&unanswered.lock);
    return hung;
}

static void keep_unanswered(int fd)
{
    pthread_mutex_lock(&unanswered.lock);
    if (is_ours())
        close(unanswered.fd);
    unanswered.fd = fd;
    unanswered.process = getpid();
    pthread_mutex_unlock(&unanswered.lock);
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool await_answer(int fd, int64_t deadline)
{
    for (int64_t left; (left = deadline - now_ms()) > 0;)
        if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)left) > 0)
            return true;
    return false;
}

static int connect_to(const struct hk_handle *handle)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strnlen(handle->socket, sizeof handle->socket);
    memcpy(address.sun_path + 1, handle->socket, length);
    struct ucred listener;
    socklen_t size = sizeof listener;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    if (connect(fd, (struct sockaddr *)&address, (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) == 0
        && getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &listener, &size) == 0 && listener.uid == HK_LISTENER)
        return fd;
    close(fd);
    return -1;
}

static const char *explain(uint8_t status)
{
    switch (status) {
    case HK_SIGNED:
        return NULL;
    case HK_DENIED:
        return "the key service has no such key for this user: run site.yml, and see key_custody_users";
    case HK_UNREACHABLE:
        return "no key host answers: see journalctl -u honeyfarm-keys-relay";
    default:
        return "the key service could not sign: see journalctl -u honeyfarm-keys";
    }
}

const char *hk_call(const struct hk_handle *handle, const struct hk_scheme *scheme, const void *message,
                    size_t message_size, void *signature, size_t *size)
{
    uint8_t status;
    struct iovec asked[] = {
        {(void *)&handle->claim, sizeof handle->claim}, {(void *)scheme, sizeof *scheme}, {(void *)message, message_size}};
    struct iovec answered[] = {{&status, 1}, {signature, *size}};
    struct msghdr request = {.msg_iov = asked, .msg_iovlen = 3}, answer = {.msg_iov = answered, .msg_iovlen = 2};
    int64_t deadline = now_ms() + HK_PATIENCE_MS;

    if (still_hung())
        return HUNG;
    /* A service that dies drops the calls that it had taken. Its successor finds the next try waiting. */
    for (int try = 0; try < TRIES; try++) {
        int fd = connect_to(handle);
        if (fd < 0)
            return "the key service is not listening: start honeyfarm-keys.socket";
        if (sendmsg(fd, &request, MSG_NOSIGNAL) > 0 && !await_answer(fd, deadline)) {
            keep_unanswered(fd);
            return HUNG;
        }
        ssize_t got = recvmsg(fd, &answer, 0);
        close(fd);
        if (got > 0) {
            *size = (size_t)got - 1;
            return explain(answer.msg_flags & MSG_TRUNC ? HK_FAILED : status);
        }
    }
    return "the key service hung up: see key_custody_users and journalctl -u honeyfarm-keys";
}
