/* Identities change by raw system calls: the C library would signal threads that a clone no longer has. */
#include "confine.h"

#include "paths.h"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool hf_confine_join(const struct hf_message *enter, const struct hf_fds *fds)
{
    static const int kinds[HF_FDS_MAX - 1] = {
        CLONE_NEWUSER, CLONE_NEWNS, CLONE_NEWNET, CLONE_NEWIPC,
        CLONE_NEWUTS, CLONE_NEWCGROUP, CLONE_NEWPID, CLONE_NEWTIME,
    };
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {{0}};
    uid_t uid = (uid_t)hf_get_number(enter, HF_UID);
    gid_t gid = (gid_t)hf_get_number(enter, HF_GID);

    if (fds->count < HF_ENTER_FDS_MIN || uid == 0)
        return false;
    /* The first gives every capability over the decoy, which the others need. */
    for (size_t i = 1; i < fds->count; i++)
        if (setns(fds->at[i], kinds[i - 1]))
            return false;
    return syscall(SYS_setgroups, 0, NULL) == 0
        && syscall(SYS_setresgid, gid, gid, gid) == 0
        && syscall(SYS_setresuid, uid, uid, uid) == 0
        && syscall(SYS_capset, &header, none) == 0
        /* A new identity resets this to fs.suid_dumpable. */
        && prctl(PR_SET_DUMPABLE, 0) == 0
        && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

bool hf_confine_filter(const struct hf_message *enter, int *listener)
{
    struct hf_text filter = hf_get(enter, HF_FILTER);
    struct sock_fprog program = {
        .len = (unsigned short)(filter.len / sizeof(struct sock_filter)),
        .filter = (struct sock_filter *)(uintptr_t)filter.data,
    };
    bool listens = hf_get_number(enter, HF_EXECUTES);
    long result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, listens ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0, &program);
    *listener = listens ? (int)result : -1;
    return result >= 0;
}

bool hf_confine_confirm(const struct hf_message *enter)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3];
    return geteuid() == hf_get_number(enter, HF_UID)
        && syscall(SYS_capget, &header, held) == 0 && (held[0].permitted | held[1].permitted) == 0
        && prctl(PR_GET_DUMPABLE) == 0
        && prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER
        && access(HF_RUN_DIR, F_OK) != 0;
}
