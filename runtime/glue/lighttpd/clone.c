/* A lighttpd clone. Its memory is from before the first connection; it runs a loop of its own. */
#include "li_honeyfarm.h"

#include "base.h"
#include "connections.h"
#include "fdevent.h"
#include "log.h"
#include "plugins.h"

#include <string.h>
#include <time.h>

/* The end of lighttpd's queue of connections with work to do. */
#define END_OF_JOBS ((connection *)(uintptr_t)&log_con_jqueue)

/* What the worker said of the request that is about to be replayed. */
static const struct honeyfarm_note *replay;

void honeyfarm_meet_replay(request_st *r)
{
    if (replay && replay->act)
        honeyfarm_divert(r, &(struct honeyfarm_attack){.cve = replay->cve, .act = replay->act});
    replay = NULL;
}

static bool tick(void)
{
    unix_time64_t before = log_monotonic_secs;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    log_monotonic_secs = now.tv_sec;
    log_epoch_secs = time(NULL);
    return log_monotonic_secs != before;
}

static void run(server *srv, connection *con)
{
    log_con_jqueue = END_OF_JOBS;
    connection_state_machine(con);
    while (srv->conns) {
        int status;
        fdevent_poll(srv->ev, log_con_jqueue == END_OF_JOBS ? 1000 : 0);
        for (pid_t child; (child = fdevent_waitpid(-1, &status, 1)) > 0;)
            plugins_call_handle_waitpid(srv, child, status);
        if (tick())
            connection_periodic_maint(srv, log_monotonic_secs);
        if (srv->conns && log_con_jqueue != END_OF_JOBS) {
            log_con_jqueue = END_OF_JOBS;
            con->jqnext = NULL;
            connection_state_machine(con);
        }
    }
}

void honeyfarm_serve(const struct hf_arrival *arrival)
{
    const struct honeyfarm_note *note = (const struct honeyfarm_note *)arrival->note;
    server *srv = note->srv;
    server_socket socket = *note->socket;
    sock_addr source;

    /* The script must be in the decoy before lighttpd looks for it. */
    if (note->executes)
        hf_before_program();
    replay = note;
    tick();
    socket.is_ssl = 0;
    memcpy(&source, &arrival->source, sizeof source);
    srv->conns = NULL;
    srv->max_fds = arrival->fd + 256;
    srv->ev = fdevent_init("linux-sysepoll", &srv->max_fds, &srv->cur_fds, srv->errh);

    connection *con = srv->ev ? connection_accepted(srv, &socket, &source, arrival->fd) : NULL;
    if (!con)
        return;
    /* Requests take their scheme from this. The keeper has ended the client's TLS. */
    if (note->tls)
        con->proto_default_port = 443;
    run(srv, con);
}
