/*
 * The least that a local diversion can cost: a process with 8 MB in use forks, the child joins a
 * waiting set of namespaces and forks into its pid namespace, and the grandchild sends one byte.
 * Prints the milliseconds of each of COUNT tries.
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NAMESPACES (CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS)

enum { WORKER_SIZE = 8 << 20, REST_US = 3000, GIVE_UP_S = 60 };

static char *volatile worker_memory;

static int be_init(void *unused)
{
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, SIG_IGN);
    return pause();
}

/* Returns a pidfd, through which one call joins all of the namespaces. */
static int start_container(void)
{
    static char stack[16384];
    int pidfd;
    if (clone(be_init, stack + sizeof stack, NAMESPACES | CLONE_PIDFD | SIGCHLD, NULL, &pidfd) < 0)
        err(1, "make namespaces");
    return pidfd;
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static _Noreturn void answer_from_inside(int container, int out)
{
    pid_t inside = setns(container, NAMESPACES) ? -1 : fork();
    if (inside > 0)
        _exit(0);
    _exit(write(out, inside == 0 ? "y" : "n", 1) != 1);
}

static double time_one(int container, const int pipe_ends[2])
{
    char entered;
    double start = now_ms();
    pid_t child = fork();
    if (child == 0)
        answer_from_inside(container, pipe_ends[1]);
    if (child < 0 || read(pipe_ends[0], &entered, 1) != 1 || entered != 'y')
        errx(1, "no process entered the namespaces");
    double took = now_ms() - start;
    waitpid(child, NULL, 0);
    return took;
}

int main(int argc, char **argv)
{
    int pipe_ends[2];
    if (argc != 2)
        errx(2, "usage: floor COUNT");
    if (pipe(pipe_ends) || !(worker_memory = malloc(WORKER_SIZE)))
        err(1, "set up");
    memset(worker_memory, 'x', WORKER_SIZE);
    alarm(GIVE_UP_S);

    int container = start_container();
    for (int left = atoi(argv[1]); left > 0; left--) {
        printf("%.4f\n", time_one(container, pipe_ends));
        usleep(REST_US);
    }
}
