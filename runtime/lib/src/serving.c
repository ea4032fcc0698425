/* A clone while it serves its one connection. */
#include "clone.h"
#include "fault.h"
#include "process.h"
#include "report.h"

#include <fcntl.h>
#include <honeyfarm_filter.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

enum { SETTLE_MS = 5000 };

static struct {
    enum hf_role role;
    struct hf_carry *carry;
    bool may_execute;
    /* SETTLED messages that the agent still owes. */
    unsigned unsettled;
} self;

enum hf_role hf_role(void)
{
    return self.role;
}

/*
 * The server still names its logs and listeners by number. Those numbers become /dev/null, so that
 * a write to a log goes nowhere, and not into whatever is opened next.
 */
static void arrange_descriptors(struct hf_carry *carry)
{
    int taken = carry->snapshot->descriptors;
    hf_close_all_but(carry->arrival.fd, carry->agent);
    carry->arrival.fd = fcntl(carry->arrival.fd, F_DUPFD_CLOEXEC, taken);
    if (carry->agent >= 0)
        carry->agent = fcntl(carry->agent, F_DUPFD_CLOEXEC, taken);
    hf_close_all_but(carry->arrival.fd, carry->agent);

    if (carry->arrival.fd < 0 || open("/dev/null", O_RDWR) != 0)
        _exit(1);
    for (int fd = 1; fd < taken; fd++)
        if (dup3(0, fd, fd > STDERR_FILENO ? O_CLOEXEC : 0) < 0)
            _exit(1);
}

_Noreturn void hf_clone_serve(struct hf_carry *carry, enum hf_role role, bool may_execute)
{
    self.role = role;
    self.carry = carry;
    self.may_execute = may_execute;
    self.unsettled = role == HF_IN_DECOY;
    arrange_descriptors(carry);
    hf_set_nonblocking(carry->arrival.fd);
    if (role == HF_IN_DECOY && strcmp(carry->replayed_cve, HF_REPLAY_CVE) == 0)
        hf_fault_watch_replay(carry->agent);
    carry->serve(&carry->arrival);
    _exit(0);
}

struct hf_policy *hf_clone_policy(void)
{
    return &self.carry->policy;
}

static void report_again(struct hf_request *request, bool allowed)
{
    struct hf_message again = {.bytes = malloc(HF_MESSAGE_MAX), .capacity = HF_MESSAGE_MAX};
    if (!again.bytes)
        _exit(1);
    /* The agent has relayed and recorded these. */
    request->head = request->pending = (struct hf_text){"", 0};
    if (!allowed)
        request->script = NULL;
    hf_describe(&again, HF_AGAIN, request);
    if (!allowed)
        hf_put_string(&again, HF_REASON, "execution-not-local");
    if (!hf_send(self.carry->agent, &again, -1))
        _exit(1);
    self.unsettled += request->script != NULL;
    free(again.bytes);
}

enum hf_outcome hf_clone_meets(struct hf_request *request)
{
    char *replayed = self.carry->replayed_cve;
    if (self.role != HF_IN_DECOY || hf_policy_state(hf_clone_policy(), request->cve, &request->client, request->url) != HF_ARMED)
        return HF_PATCHED;
    if (strcmp(replayed, request->cve) == 0)
        *replayed = '\0';
    else
        report_again(request, !request->executes || self.may_execute);
    if (request->executes)
        hf_before_program();
    return HF_VULNERABLE;
}

void hf_before_program(void)
{
    char bytes[64];
    struct hf_message message = HF_MESSAGE_IN(bytes);
    struct hf_fds fds;
    if (self.role != HF_IN_DECOY)
        return;
    /* To the client this is a connection that timed out, so it asks again on a new one. */
    if (!self.may_execute)
        _exit(0);
    for (; self.unsettled; self.unsettled--)
        if (hf_receive(self.carry->agent, &message, &fds, SETTLE_MS) != HF_SETTLED)
            _exit(1);
}

_Noreturn void hf_drop_after(int milliseconds)
{
    struct itimerval timer = {.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000}};
    struct pollfd client = {.fd = self.carry->arrival.fd, .events = POLLIN};
    char input[4096];
    /* The timer's signal ends the process. */
    if (milliseconds > 0 && setitimer(ITIMER_REAL, &timer, NULL) == 0)
        while (poll(&client, 1, -1) > 0 && read(client.fd, input, sizeof input) > 0)
            continue;
    _exit(0);
}

size_t hf_read_invented(const char *path, void *buffer, size_t size)
{
    int fd = self.role == HF_IN_DECOY ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return 0;
    ssize_t got = read(fd, buffer, size);
    close(fd);
    return got > 0 ? (size_t)got : 0;
}
