/* The key service. Usage: key-service USER..., in the store's folder, with the listening socket as descriptor 3. */
#include "answer.h"
#include "secret_memory.h"

#include <err.h>
#include <errno.h>
#include <openssl/crypto.h>
#include <pthread.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LISTENER = 3, STACK_SIZE = 192 << 10, USERS_MAX = 32, THREADS_MAX = 256 };

static char **users;
static _Atomic uid_t known_ids[USERS_MAX];

/* Root is always admitted. Names are looked up again for a stranger, whose package may have come since. */
static bool admits(uid_t caller)
{
    for (size_t i = 0; i < USERS_MAX; i++)
        if (known_ids[i] == caller)
            return true;
    for (size_t i = 0; users[i]; i++) {
        struct passwd entry, *found;
        char text[4096];
        if (getpwnam_r(users[i], &entry, text, sizeof text, &found) == 0 && found && found->pw_uid == caller) {
            known_ids[i] = caller;
            return true;
        }
    }
    return false;
}

static void take_call(int fd)
{
    /* One byte more shows a request that is too long. */
    uint8_t request[sizeof(struct hk_request) + HK_MESSAGE_MAX + 1], answer[1 + HK_SIGNATURE_MAX];
    struct timeval patience = {.tv_sec = 1};
    struct ucred caller;
    socklen_t size = sizeof caller;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &caller, &size) || !admits(caller.uid)
        || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience))
        return;
    ssize_t got = recv(fd, request, sizeof request, 0);
    if (got > 0)
        send(fd, answer, hk_answer(request, (size_t)got, answer), MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void *serve(void *unused)
{
    for (;;) {
        int fd = accept(LISTENER, NULL, NULL);
        if (fd < 0 && errno != EINTR && errno != ECONNABORTED)
            err(1, "cannot take calls; start honeyfarm-keys.socket, not this program");
        if (fd >= 0) {
            take_call(fd);
            close(fd);
        }
    }
    return unused;
}

static bool start_thread(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    void *stack = hk_secret_stack(STACK_SIZE);
    return stack && pthread_attr_init(&attributes) == 0 && pthread_attr_setstack(&attributes, stack, STACK_SIZE) == 0
        && pthread_create(&thread, &attributes, serve, NULL) == 0;
}

int main(int argc, char **argv)
{
    if (argc - 1 >= USERS_MAX)
        errx(1, "key_custody_users may name at most %d users", USERS_MAX - 1);
    users = argv + 1;
    if (prctl(PR_SET_DUMPABLE, 0) || !hk_secret_memory_open())
        err(1, "no secret memory; see LimitMEMLOCK");
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, NULL);

    /* Two more than can run, for callers that are slow to speak. Stacks get at most a quarter of a small allowance. */
    long wanted = sysconf(_SC_NPROCESSORS_ONLN) + 2, started = 0;
    while (started < wanted && started < THREADS_MAX && hk_secret_memory_used() < 0.25 && start_thread())
        started++;
    if (!started)
        errx(1, "too little secret memory; raise LimitMEMLOCK");
    for (;;)
        pause();
}
