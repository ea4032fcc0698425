#include "spawn.h"

#include "clone.h"
#include "process.h"
#include "spare.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Recursive, because the keeper comes from an ordinary fork() under it. */
static pthread_mutex_t forking = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void lock_forking(void)
{
    pthread_mutex_lock(&forking);
}

static void unlock_forking(void)
{
    pthread_mutex_unlock(&forking);
}

static void reset_forking(void)
{
    forking = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

/* Another thread's fork, for a CGI program say, must not happen while forks are slim. */
__attribute__((constructor)) static void guard_ordinary_forks(void)
{
    pthread_atfork(lock_forking, unlock_forking, reset_forking);
}

struct hf_carry *hf_carry_acquire(const struct hf_snapshot *snapshot)
{
    lock_forking();
    struct hf_carry *carry = snapshot->carry;
    carry->snapshot = snapshot;
    return carry;
}

void hf_carry_release(struct hf_carry *carry)
{
    madvise(carry, HF_CARRY_SIZE, MADV_DONTNEED);
    unlock_forking();
}

/* The clone starts on a new stack as the main thread, whichever thread forks it. */
static bool fork_clone(struct hf_carry *carry, int (*start)(void *carry))
{
    hf_snapshot_slim_forks(carry->snapshot, true);
    int pid = clone(start, HF_STACK_END(carry->first_stack), CLONE_SETTLS | SIGCHLD, carry, NULL,
                    carry->snapshot->main_thread, NULL);
    hf_snapshot_slim_forks(carry->snapshot, false);
    return pid > 0;
}

struct order {
    struct hf_carry *carry;
    /* NULL if a spare has the attack, and only a keeper is wanted. */
    int (*start)(void *carry);
    struct hf_pump *pump;
    bool forked;
};

/*
 * The keeper is a whole copy of the worker, keys included. It stays on the node, runs only the
 * patched server's own decoding of one connection, and hands the clone nothing but plain bytes.
 */
static _Noreturn void keep_connection(const struct order *order)
{
    struct hf_pump *pump = order->pump;
    prctl(PR_SET_DUMPABLE, 0);
    bool cloned = !order->start || fork_clone(order->carry, order->start);
    hf_close_all_but(pump->client_fd, pump->inner);
    hf_reset_signals();
    signal(SIGCHLD, SIG_IGN);
    hf_set_nonblocking(pump->client_fd);
    if (cloned)
        hf_pump_run(pump);
    else
        pump->client.write(pump->client.data, HF_PLAIN_ERROR, sizeof HF_PLAIN_ERROR - 1);
    pump->client.close(pump->client.data);
    _exit(0);
}

/* Runs in the worker's memory while the calling thread is suspended, and orphans what it forks. */
static int fork_and_exit(void *argument)
{
    struct order *order = argument;
    if (!order->pump) {
        order->forked = fork_clone(order->carry, order->start);
        return 0;
    }
    pid_t keeper = fork();
    if (keeper == 0)
        keep_connection(order);
    order->forked = keeper > 0;
    return 0;
}

static bool fork_orphan(struct hf_carry *carry, int (*start)(void *carry), struct hf_pump *pump)
{
    struct order order = {carry, start, pump, false};
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* With no exit signal, the server's own waitpid(-1) never sees this child. */
    int pid = clone(fork_and_exit, HF_STACK_END(carry->spawning_stack), CLONE_VM | CLONE_VFORK | CLONE_FILES, &order);
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, __WCLONE));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return order.forked;
}

bool hf_spawn(struct hf_carry *carry, struct hf_pump *pump)
{
    /* A spare enters its decoy and answers while the keeper is being forked. */
    if (hf_spare_hand_over(carry))
        return !pump || fork_orphan(carry, NULL, pump);
    return fork_orphan(carry, hf_clone_main, pump);
}

void hf_spawn_spares(const struct hf_snapshot *snapshot)
{
    lock_forking();
    int attacks = hf_spare_renew();
    if (attacks >= 0) {
        struct hf_carry *carry = hf_carry_acquire(snapshot);
        carry->arrival.fd = -1;
        carry->agent = attacks;
        fork_orphan(carry, hf_spare_main, NULL);
        hf_carry_release(carry);
        close(attacks);
    }
    unlock_forking();
}
