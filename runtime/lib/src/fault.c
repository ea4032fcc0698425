#include "fault.h"

#include "paths.h"
#include "witness.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { CODE_SIZE = 32, CODE_MIN = 8, WAIT_MS = 100, SUSPECTS_MAX = 2 * HF_SEEN_COUNT };

static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
static struct sigaction before[NSIG];
static atomic_bool watching;
static int replay_agent = -1;
static char program[16];
static __thread bool is_reported __attribute__((tls_model("initial-exec")));

struct fault {
    const char *cause, *object;
    uint64_t offset;
    char code[CODE_SIZE];
    size_t code_size;
    /* How long to wait for an agent that is busy. */
    int wait_ms;
};

/* Present where the heap guard is. From then on it lets no overrun pass. */
extern void hf_heap_be_strict(void) __attribute__((weak, visibility("default")));

/* What a jump into memory that may not be executed would have run. */
static size_t read_code(char *address, char code[CODE_SIZE])
{
    struct iovec to = {code, CODE_SIZE}, from[CODE_SIZE];
    for (size_t i = 0; i < CODE_SIZE; i++)
        from[i] = (struct iovec){address + i, 1};
    ssize_t size = process_vm_readv(getpid(), &to, 1, from, CODE_SIZE, 0);
    return size > 0 ? (size_t)size : 0;
}

static bool tell_of_suspect(struct hf_message *message, const struct hf_seen *seen, int wait_ms)
{
    hf_begin(message, HF_SUSPECT);
    hf_put_number(message, HF_PROCESS, (uint64_t)gettid());
    hf_seen_put(message, seen);
    return hf_tell_learner(message, wait_ms);
}

/* This thread's requests, latest first, and then those of other threads that hold the code. */
static void tell_of_suspects(struct hf_message *message, struct hf_witness *own, const struct fault *fault)
{
    size_t told = 0;
    for (; told < own->count && told < HF_SEEN_COUNT; told++)
        if (!tell_of_suspect(message, hf_witness_latest(own, told), fault->wait_ms))
            return;
    for (struct hf_witness *other = hf_witness_first(); other && fault->code_size >= CODE_MIN; other = other->next)
        for (const struct hf_seen *seen = other->seen; other != own && seen < other->seen + HF_SEEN_SLOTS; seen++)
            if (told < SUSPECTS_MAX && memmem(seen->bytes, seen->head_size + seen->body_size, fault->code, CODE_MIN))
                told = tell_of_suspect(message, seen, fault->wait_ms) ? told + 1 : SUSPECTS_MAX;
}

static void report(const struct fault *fault)
{
    struct hf_witness *own = hf_witness_own();
    if (!own || (replay_agent < 0 && access(HF_FILTER_FILE, F_OK)))
        return;
    struct hf_message message = HF_MESSAGE_IN(own->message);
    if (replay_agent < 0)
        tell_of_suspects(&message, own, fault);

    hf_begin(&message, HF_FAULT);
    hf_put_number(&message, HF_PROCESS, (uint64_t)gettid());
    hf_put_string(&message, HF_PROGRAM, program);
    hf_put_string(&message, HF_REASON, fault->cause);
    hf_put_string(&message, HF_OBJECT, fault->object);
    hf_put_number(&message, HF_OFFSET, fault->offset);
    hf_put(&message, HF_CODE, fault->code, fault->code_size);
    if (replay_agent < 0)
        hf_tell_learner(&message, fault->wait_ms);
    else
        hf_send(replay_agent, &message, -1);
}

void hf_on_heap_fault(uint64_t context, bool write, bool survives)
{
    static _Atomic time_t reported_at;
    time_t now = time(NULL);
    (void)write;
    /* A worker that goes on waits for nobody, and an attacker chooses how often this happens. */
    if (!survives || atomic_exchange(&reported_at, now) != now)
        report(&(struct fault){.cause = "heap-guard", .object = "heap", .offset = context, .wait_ms = survives ? 0 : WAIT_MS});
    is_reported = !survives;
}

/* An offset tells one bug from another, and gives away nothing of the address layout. */
static void report_signal(const siginfo_t *info, const ucontext_t *context)
{
    void *at = (void *)context->uc_mcontext.gregs[REG_RIP];
    struct fault fault = {.cause = "crash", .object = "", .wait_ms = WAIT_MS};
    struct dl_find_object found;
    if (info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR && info->si_addr == at) {
        fault.cause = "injected-code";
        fault.code_size = replay_agent < 0 ? read_code(at, fault.code) : 0;
    } else if (_dl_find_object(at, &found) == 0) {
        fault.object = *found.dlfo_link_map->l_name ? found.dlfo_link_map->l_name : program;
        fault.offset = (uintptr_t)at - (uintptr_t)found.dlfo_map_start;
    }
    report(&fault);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    const struct sigaction *next = &before[number];
    bool sent_by_another = info->si_code <= 0 && info->si_pid != getpid();
    if (!sent_by_another && !is_reported)
        report_signal(info, context);
    if (replay_agent >= 0)
        _exit(1);
    if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN) {
        signal(number, SIG_DFL);
        raise(number);
    } else if (next->sa_flags & SA_SIGINFO) {
        next->sa_sigaction(number, info, context);
    } else {
        next->sa_handler(number);
    }
}

/* nginx writes over its arguments, and Apache names its threads. */
static void name_program(void)
{
    char path[256] = "";
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        return;
    /* After an upgrade the link ends in " (deleted)". */
    path[strcspn(path, " ")] = '\0';
    snprintf(program, sizeof program, "%.15s", basename(path));
}

void hf_fault_watch(void)
{
    struct hf_witness *own = hf_witness_open();
    if (!own)
        return;
    /* A stack that has run out leaves a handler no room. */
    sigaltstack(&(stack_t){.ss_sp = own->signal_stack, .ss_size = sizeof own->signal_stack}, NULL);
    if (atomic_exchange(&watching, true))
        return;
    name_program();
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, &before[signals[i]]);
}

void hf_fault_watch_replay(int agent)
{
    replay_agent = agent;
    if (hf_heap_be_strict)
        hf_heap_be_strict();
    hf_fault_watch();
}
