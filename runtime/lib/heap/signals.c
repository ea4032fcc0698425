/* The layer sees SIGSEGV first, whatever the program installs, and passes on what it does not absorb. */
#include "faults.h"
#include "next.h"

#include <errno.h>
#include <signal.h>
#include <ucontext.h>

enum { PAGE_FAULT_WRITE = 2 };

static struct sigaction programs;
static bool catching;

static void pass_on(int number, siginfo_t *info, void *machine)
{
    struct sigaction action = programs;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        bool was_sent = info->si_code <= 0;
        if (was_sent && action.sa_handler == SIG_IGN)
            return;
        /* A fault happens again when this returns. */
        NEXT(sigaction)(number, &action, NULL);
        if (was_sent)
            raise(number);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        programs = (struct sigaction){.sa_handler = SIG_DFL};
    sigset_t mask = ((ucontext_t *)machine)->uc_sigmask;
    sigorset(&mask, &mask, &action.sa_mask);
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&mask, number);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, machine);
    else
        action.sa_handler(number);
}

static void handle(int number, siginfo_t *info, void *machine)
{
    /* A program's handler that returns makes the same fault happen again. */
    static __thread const void *fatal = &programs;
    const greg_t *registers = ((ucontext_t *)machine)->uc_mcontext.gregs;
    int saved = errno;
    bool is_new = info->si_code > 0 && info->si_addr != fatal;
    bool absorbed = is_new && on_fault(info->si_addr, registers[REG_ERR] & PAGE_FAULT_WRITE, (uintptr_t)registers[REG_RIP]);
    errno = saved;
    if (absorbed)
        return;
    if (is_new)
        fatal = info->si_addr;
    pass_on(number, info, machine);
}

bool catch_faults(void)
{
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&action.sa_mask);
    return catching = NEXT(sigaction)(SIGSEGV, &action, &programs) == 0;
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    if (number != SIGSEGV || !catching)
        return NEXT(sigaction)(number, action, previous);
    struct sigaction before = programs;
    if (action)
        programs = *action;
    if (previous)
        *previous = before;
    return 0;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    struct sigaction previous;
    if (number != SIGSEGV || !catching)
        return NEXT(signal)(number, handler);
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, &previous);
    return previous.sa_handler;
}
