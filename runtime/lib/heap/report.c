#include "report.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <unwind.h>

/* Too large for a signal stack. */
static struct report report;
static uintptr_t bases[OBJECTS_MAX];
static bool busy;

static bool describe(uintptr_t address, struct frame *frame)
{
    struct code_object object;
    uint32_t index = 0;
    if (!find_code(address, &object))
        return false;
    while (index < report.object_count && bases[index] != object.base)
        index++;
    if (index == OBJECTS_MAX)
        return false;
    if (index == report.object_count) {
        char *path = report.objects[report.object_count++].path;
        size_t room = sizeof report.objects->path - 1;
        bases[index] = object.base;
        memcpy(report.objects[index].build, object.build, sizeof object.build);
        if (*object.path || readlink("/proc/self/exe", path, room) < 0)
            memcpy(path, object.path, strnlen(object.path, room));
    }
    *frame = (struct frame){index + 1, (uint32_t)(address - object.base)};
    return true;
}

struct trace {
    uintptr_t first;
    size_t count;
};

/* The frames above the signal's are the layer's own. A return address lies after its call, so the first is moved too. */
static _Unwind_Reason_Code note_frame(struct _Unwind_Context *frame, void *argument)
{
    struct trace *trace = argument;
    uintptr_t address = _Unwind_GetIP(frame);
    if (trace->count == 0 && address != trace->first)
        return _URC_NO_REASON;
    bool described = describe(address + (trace->count == 0), &report.fault[trace->count]);
    return described && ++trace->count < FAULT_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static uint32_t count_connections(void)
{
    _Alignas(struct dirent64) char entries[1024];
    uint32_t count = 0;
    int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return 0;
    for (ssize_t size; (size = getdents64(folder, entries, sizeof entries)) > 0;)
        for (char *at = entries; at < entries + size; at += ((struct dirent64 *)at)->d_reclen) {
            const char *name = at + offsetof(struct dirent64, d_name);
            uint8_t state;
            count += *name != '.' && getsockopt(atoi(name), IPPROTO_TCP, TCP_INFO, &state, &(socklen_t){1}) == 0
                && state == TCP_ESTABLISHED;
        }
    close(folder);
    return count;
}

static void compose(const struct finding *finding)
{
    memset(&report, 0, sizeof report);
    report.version = FORMAT_VERSION;
    report.write = finding->write;
    report.found_by = (uint8_t)finding->found_by;
    report.survived = finding->survived;
    report.certain = finding->certain;
    report.padding = (uint32_t)finding->padding;
    report.connections = finding->survived ? 0 : count_connections();
    report.context_count = (uint32_t)finding->count;
    prctl(PR_GET_NAME, report.program);
    for (size_t i = 0; i < finding->count; i++) {
        const struct context *context = &contexts[finding->contexts[i]];
        report.contexts[i].id = hf_heap_records[finding->contexts[i]].id;
        for (int depth = 0; depth < CONTEXT_DEPTH && (depth == 0 || context->offsets[depth - 1]); depth++)
            if (!describe(context->returns[depth], &report.contexts[i].frames[depth]))
                break;
    }
    if (finding->instruction)
        _Unwind_Backtrace(note_frame, &(struct trace){finding->instruction, 0});
}

bool send_report(const struct finding *finding)
{
    struct sockaddr_un agent = {.sun_family = AF_UNIX};
    int saved = errno, cancelling;
    bool sent = false;
    if (layer.strict)
        return false;
    /* With a limit, since a fork may have caught another thread in here. */
    for (int tries = 0; __atomic_test_and_set(&busy, __ATOMIC_ACQUIRE); sched_yield())
        if (++tries == 100000)
            return false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    path_of("reports", agent.sun_path, sizeof agent.sun_path);
    compose(finding);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0) {
        sent = connect(fd, (struct sockaddr *)&agent, sizeof agent) == 0 && send(fd, &report, sizeof report, MSG_NOSIGNAL) > 0;
        close(fd);
    }
    pthread_setcancelstate(cancelling, NULL);
    __atomic_clear(&busy, __ATOMIC_RELEASE);
    errno = saved;
    return sent;
}
