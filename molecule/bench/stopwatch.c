/*
 * Preloaded into a server. It appends to the file STALLS how many milliseconds each diversion held
 * the worker. For a client named "park" it leaves a plain fork of the worker for CRIU instead.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <honeyfarm.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static enum hf_outcome (*divert)(struct hf_request *);

__attribute__((constructor)) static void find_library(void)
{
    divert = dlsym(RTLD_NEXT, "hf_divert");
}

static void park(void)
{
    pid_t child = fork();
    if (child == 0 && fork() == 0 && setsid() > 0 && chdir("/") == 0 && close_range(0, ~0U, 0) == 0) {
        prctl(PR_SET_NAME, "parked");
        for (;;)
            pause();
    }
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
}

enum hf_outcome hf_divert(struct hf_request *request)
{
    if (request->user_agent.len == 4 && memcmp(request->user_agent.data, "park", 4) == 0) {
        park();
        return HF_PATCHED;
    }
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    enum hf_outcome outcome = divert(request);
    clock_gettime(CLOCK_MONOTONIC, &end);

    int log = outcome == HF_DIVERTED ? open(STALLS, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (log >= 0) {
        dprintf(log, "%.4f\n", (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6);
        close(log);
    }
    return outcome;
}
