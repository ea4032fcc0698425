/* A clone from its fork until it serves: redaction, then a decoy here, a decoy elsewhere, or a refusal. */
#include "clone.h"

#include "confine.h"
#include "process.h"
#include "pump.h"
#include "report.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Room for the longest seccomp program. */
enum { ANSWER_MAX = 36 * 1024 };

#define TEXT(literal) ((struct hf_text){literal, sizeof literal - 1})

/* The agent's answer, with its descriptors. */
struct answer {
    struct hf_carry *carry;
    struct hf_message message;
    struct hf_fds fds;
    /* Opened before the node's files go out of reach. -1 in a traveller, for which another refuses. */
    int refusals;
};

static void forget_request(struct hf_carry *carry)
{
    explicit_bzero(carry->hello_bytes, carry->hello.size);
    carry->hello.size = 0;
}

static void send_plain_error(int client)
{
    struct hf_stream stream = hf_socket_stream(&client);
    stream.write(stream.data, HF_PLAIN_ERROR, sizeof HF_PLAIN_ERROR - 1);
}

/* A head gets a last header that ends the connection after one answer. */
static void replay(const struct hf_message *hello, int inner)
{
    struct hf_text head = hf_get(hello, HF_HEAD), pending = hf_get(hello, HF_PENDING);
    size_t empty_line = head.len >= 2 && head.data[head.len - 2] == '\r' ? 2 : head.len > 0;
    struct hf_text parts[] = {{head.data, head.len - empty_line}, TEXT("Connection: close\r\n\r\n"), pending};
    struct hf_stream stream = hf_socket_stream(&inner);
    for (size_t i = head.len ? 0 : 2; i < sizeof parts / sizeof *parts; i++)
        stream.write(stream.data, parts[i].data, parts[i].len);
}

/* Give the plain patch: a child takes the request again on the node, with nothing armed. */
static _Noreturn void refuse(struct hf_carry *carry, struct hf_text reason)
{
    int client = carry->arrival.fd, ends[2];
    struct hf_stream stream = hf_socket_stream(&client);

    /* First, so that the agent cannot take the connection any more. */
    hf_close_all_but(client, -1);
    hf_refusals_add(hf_refusals_open(), &carry->hello, reason);

    pid_t server = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : _Fork();
    if (server == 0) {
        carry->arrival.fd = ends[0];
        carry->agent = -1;
        hf_clone_serve(carry, HF_REFUSING, true);
    }
    if (server > 0) {
        close(ends[0]);
        replay(&carry->hello, ends[1]);
    }
    if (server < 0 || !hf_pump_run(&(struct hf_pump){.client = stream, .client_fd = client, .inner = ends[1]}))
        send_plain_error(client);
    if (server > 0)
        kill(server, SIGKILL);
    stream.close(stream.data);
    _exit(0);
}

/* Part of the way into a decoy, the server's own files are out of reach. */
static _Noreturn void fail_to_enter(const struct answer *answer)
{
    struct hf_carry *carry = answer->carry;
    close(carry->agent);
    if (carry->arrival.fd >= 0) {
        hf_refusals_add(answer->refusals, &carry->hello, TEXT("confinement-failed"));
        send_plain_error(carry->arrival.fd);
    }
    _exit(1);
}

static int finish_entering(void *argument)
{
    const struct answer *answer = argument;
    struct hf_carry *carry = answer->carry;
    int listener;
    if (setsid() < 0 || !hf_confine_filter(&answer->message, &listener) || !hf_confine_confirm(&answer->message))
        fail_to_enter(answer);
    if (carry->arrival.fd >= 0)
        hf_set_nonblocking(carry->arrival.fd);
    if (!hf_send_bare(carry->agent, HF_ENTERED, listener))
        fail_to_enter(answer);

    forget_request(carry);
    carry->arrival.fd = answer->fds.at[0];
    hf_clone_serve(carry, HF_IN_DECOY, hf_get_number(&answer->message, HF_EXECUTES));
}

/* Go on as a new process in the same memory, which copies no page table, and end this one. */
static _Noreturn void become_child(int (*step)(void *), char *stack_end, int flags, struct answer *answer)
{
    if (clone(step, stack_end, CLONE_VM | CLONE_FILES | CLONE_FS | SIGCHLD | flags, answer) < 0)
        fail_to_enter(answer);
    _exit(0);
}

/* This process is in the decoy but its parent is not. Its orphan is adopted by the decoy's init. */
static int pass_to_init(void *argument)
{
    struct answer *answer = argument;
    become_child(finish_entering, HF_STACK_END(answer->carry->serving_stack), 0, answer);
}

static _Noreturn void enter(struct answer *answer)
{
    if (!hf_confine_join(&answer->message, &answer->fds))
        fail_to_enter(answer);
    /* As an orphan it would wake the node's init, which takes a processor from the answer. */
    become_child(pass_to_init, HF_STACK_END(answer->carry->passing_stack), CLONE_PARENT, answer);
}

/* Wait to be dumped here and restored on a decoy host, whose agent then answers. */
static _Noreturn void travel(struct answer *answer)
{
    struct hf_carry *carry = answer->carry;
    carry->agent = answer->fds.at[0];
    carry->arrival.fd = answer->refusals = -1;
    hf_close_all_but(carry->agent, -1);
    forget_request(carry);

    hf_begin(&answer->message, HF_READY);
    hf_put_number(&answer->message, HF_FD, (uint64_t)carry->agent);
    if (setsid() < 0 || chdir("/") || !hf_send(carry->agent, &answer->message, -1)
        || hf_receive(carry->agent, &answer->message, &answer->fds, -1) != HF_ENTER)
        _exit(1);
    enter(answer);
}

static int await_agent(struct answer *answer, uint64_t wait_ms)
{
    return hf_receive(answer->carry->agent, &answer->message, &answer->fds, (int)wait_ms);
}

static _Noreturn void refuse_after(const struct answer *answer, int kind)
{
    if (kind == HF_REFUSE)
        refuse(answer->carry, hf_get(&answer->message, HF_REASON));
    refuse(answer->carry, kind < 0 ? TEXT("agent-timeout") : TEXT("agent-unreachable"));
}

/* This process stays, with the client's socket, so that it can still refuse if the traveller is lost. */
static _Noreturn void migrate(struct answer *answer)
{
    struct hf_carry *carry = answer->carry;
    pid_t traveller = _Fork();
    if (traveller == 0)
        travel(answer);
    if (traveller < 0)
        refuse(carry, TEXT("fork-failed"));
    close(answer->fds.at[0]);

    int kind = await_agent(answer, hf_get_number(&answer->message, HF_WAIT_MS));
    if (kind == HF_TAKEN) {
        hf_set_nonblocking(carry->arrival.fd);
        if (hf_send_bare(carry->agent, HF_RELEASED, -1))
            _exit(0);
    }
    refuse_after(answer, kind);
}

bool hf_clone_redact(struct hf_carry *carry)
{
    /* Other clients' sockets go first: their connections cannot end while this process holds them. */
    hf_close_all_but(carry->arrival.fd, carry->agent);
    if (prctl(PR_SET_DUMPABLE, 0) || madvise(carry->spawning_stack, sizeof carry->spawning_stack, MADV_DONTNEED)
        || !hf_rewind(carry->snapshot))
        return false;
    hf_reset_signals();
    return true;
}

_Noreturn void hf_clone_place(struct hf_carry *carry)
{
    char bytes[ANSWER_MAX];
    struct answer answer = {.carry = carry, .message = HF_MESSAGE_IN(bytes)};
    int kind = await_agent(&answer, hf_policy_number(&carry->policy, HF_WAIT_MS));
    /* A clone that comes very late finds that the agent has given up since, and can still give the plain patch. */
    if (kind == HF_ENTER && poll(&(struct pollfd){.fd = carry->agent, .events = POLLIN}, 1, 0) > 0)
        kind = await_agent(&answer, 0);
    if (kind == HF_ENTER) {
        answer.refusals = hf_refusals_open();
        enter(&answer);
    }
    if (kind == HF_MIGRATE && answer.fds.count == 1)
        migrate(&answer);
    refuse_after(&answer, kind);
}

int hf_clone_main(void *argument)
{
    struct hf_carry *carry = argument;
    if (hf_clone_redact(carry))
        hf_clone_place(carry);
    hf_refusals_add(hf_refusals_open(), &carry->hello, TEXT("not-redactable"));
    send_plain_error(carry->arrival.fd);
    _exit(1);
}
