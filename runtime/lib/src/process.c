#include "process.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

void hf_close_all_but(int one, int other)
{
    int kept[] = {one < other ? one : other, one < other ? other : one};
    int next = 0;
    for (int i = 0; i < 2; i++) {
        if (kept[i] > next && close_range((unsigned)next, (unsigned)kept[i] - 1, 0))
            _exit(1);
        next = kept[i] + 1;
    }
    if (close_range((unsigned)next, ~0U, 0))
        _exit(1);
}

void hf_reset_signals(void)
{
    sigset_t none;
    for (int number = 1; number <= SIGSYS; number++)
        signal(number, number == SIGPIPE ? SIG_IGN : SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void hf_set_nonblocking(int fd)
{
    int on = 1;
    ioctl(fd, FIONBIO, &on);
}
