#include "spare.h"

#include "clone.h"
#include "process.h"
#include "startup.h"

#include <errno.h>
#include <linux/sockios.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The next fork leaves the processors to the clone that is answering, unless another attack is waiting. */
enum { YIELD_MS = 4 };
/* As the kernel counts them: about 40 attacks of the usual size. */
enum { WAITING_BYTES_MAX = 128 * 1024 };

/* The worker's end of the queue of attacks. */
static _Atomic int queue = -1;

/* What a clone needs of the carry area besides HELLO. */
struct call {
    void (*serve)(const struct hf_arrival *arrival);
    struct hf_arrival arrival;
};

bool hf_spare_is_behind(void)
{
    int waiting;
    return ioctl(queue, SIOCOUTQ, &waiting) == 0 && waiting > WAITING_BYTES_MAX;
}

bool hf_spare_hand_over(struct hf_carry *carry)
{
    struct call call;
    /* Padding would hold whatever was on the stack. */
    memset(&call, 0, sizeof call);
    call.serve = carry->serve;
    memcpy(&call.arrival, &carry->arrival, sizeof call.arrival);
    struct hf_message message = carry->hello;
    hf_put(&message, HF_CALL, &call, sizeof call);
    return queue >= 0 && !message.full && hf_send_fds(queue, &message, &(struct hf_fds){{carry->arrival.fd, carry->agent}, 2});
}

int hf_spare_renew(void)
{
    int ends[2];
    if (!HF_KEEPS_SPARES || (queue >= 0 && poll(&(struct pollfd){.fd = queue}, 1, 0) <= 0))
        return -1;
    if (queue >= 0)
        close(queue);
    queue = -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends))
        return -1;
    queue = ends[0];
    return ends[1];
}

/* A fork has none of its code mapped, and each page fault would delay the answer. Large libraries do no HTTP. */
static void map_code(const struct hf_snapshot *snapshot)
{
    enum { LARGE = 2 << 20 };
    for (const struct hf_region *region = snapshot->regions; region < snapshot->regions + snapshot->count; region++) {
        size_t size = region->range.end - region->range.start;
        if (region->object && region->treatment == HF_KEEP && size < LARGE)
            madvise((void *)region->range.start, size, MADV_POPULATE_READ);
    }
}

static _Noreturn void await_attack(struct hf_carry *carry, const char *name)
{
    struct hf_fds fds;
    struct call call;
    signal(SIGCHLD, SIG_DFL);
    if (poll(&(struct pollfd){.fd = carry->agent, .events = POLLIN}, 1, 0) == 0)
        map_code(carry->snapshot);
    carry->hello = HF_MESSAGE_IN(carry->hello_bytes);
    if (hf_receive(carry->agent, &carry->hello, &fds, -1) != HF_HELLO || fds.count != 2)
        _exit(0);
    struct hf_text given = hf_get(&carry->hello, HF_CALL), cve = hf_get(&carry->hello, HF_CVE);
    if (given.len != sizeof call)
        _exit(1);
    memcpy(&call, given.data, sizeof call);
    carry->serve = call.serve;
    carry->arrival = call.arrival;
    carry->arrival.fd = fds.at[0];
    carry->agent = fds.at[1];
    snprintf(carry->replayed_cve, sizeof carry->replayed_cve, "%.*s", (int)cve.len, cve.data);
    hf_close_all_but(carry->arrival.fd, carry->agent);
    hf_policy_read(&carry->policy);
    prctl(PR_SET_NAME, name);
    hf_clone_place(carry);
}

static bool is_wanted(int attacks)
{
    struct pollfd worker = {.fd = attacks, .events = POLLIN};
    int waiting = 0;
    poll(&worker, 1, YIELD_MS);
    return !(worker.revents & POLLHUP) || (ioctl(attacks, FIONREAD, &waiting) == 0 && waiting > 0);
}

int hf_spare_main(void *argument)
{
    struct hf_carry *carry = argument;
    char name[16], byte;
    if (!hf_clone_redact(carry) || prctl(PR_GET_NAME, name) || prctl(PR_SET_NAME, "honeyfarm-spare"))
        _exit(1);
    signal(SIGCHLD, SIG_IGN);
    do {
        /* A spare closes this pipe when it has its attack. If there can be none, this process is the last. */
        int waits[2];
        if (pipe(waits) || _Fork() <= 0)
            await_attack(carry, name);
        close(waits[1]);
        TEMP_FAILURE_RETRY(read(waits[0], &byte, 1));
        close(waits[0]);
    } while (is_wanted(carry->agent));
    _exit(0);
}
