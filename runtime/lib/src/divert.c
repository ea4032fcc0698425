/* The worker's side of a diversion. Nothing here waits for another process. */
#include "budget.h"
#include "clone.h"
#include "http2.h"
#include "paths.h"
#include "report.h"
#include "spare.h"
#include "spawn.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

bool hf_armed(const char *cve)
{
    struct hf_policy policy;
    if (hf_role() == HF_WORKER)
        hf_policy_read(&policy);
    return hf_role() != HF_REFUSING
        && hf_policy_state(hf_role() == HF_WORKER ? &policy : hf_clone_policy(), cve, NULL, (struct hf_text){"", 0}) != HF_OFF;
}

static bool take_token(struct hf_policy *policy, const struct sockaddr *source)
{
    struct timespec now;
    struct hf_budget *budget = hf_budget_open();
    if (!budget)
        return false;
    clock_gettime(CLOCK_MONOTONIC, &now);
    bool taken = hf_budget_take(budget, policy, source, (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
    hf_budget_close(budget);
    return taken;
}

static void copy_address(struct sockaddr_storage *to, const struct sockaddr *from)
{
    memcpy(to, from, from->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : offsetof(struct sockaddr_in, sin_zero));
}

/* The agent picks a decoy while the worker forks. A full backlog fails at once. */
static bool greet(int agent, const struct hf_message *hello, int client)
{
    static const struct sockaddr_un address = {AF_UNIX, HF_AGENT_SOCKET};
    return connect(agent, (const struct sockaddr *)&address, sizeof address) == 0 && hf_send(agent, hello, client);
}

static bool fork_for(const struct hf_request *request, const struct hf_snapshot *snapshot,
                     const struct hf_policy *policy, const struct hf_message *hello, int agent, int client,
                     struct hf_pump *pump)
{
    struct hf_carry *carry = hf_carry_acquire(snapshot);
    carry->serve = request->serve;
    carry->agent = agent;
    carry->arrival.fd = client;
    copy_address(&carry->arrival.source, request->client.source);
    copy_address(&carry->arrival.local, request->client.local);
    if (request->note_size)
        memcpy(carry->arrival.note, request->note, request->note_size);
    snprintf(carry->replayed_cve, sizeof carry->replayed_cve, "%s", request->cve);
    /* Only the bytes in use: the rest of these buffers is whatever the worker last had there. */
    carry->policy.size = policy->size;
    memcpy(carry->policy.bytes, policy->bytes, policy->size);
    carry->hello = HF_MESSAGE_IN(carry->hello_bytes);
    carry->hello.size = hello->size;
    memcpy(carry->hello_bytes, hello->bytes, hello->size);

    bool forked = hf_spawn(carry, pump);
    hf_carry_release(carry);
    return forked;
}

/* What a keeper would run. It has no stream if the agent can use the client's socket as it is. */
static struct hf_pump pump_for(struct hf_request *request)
{
    struct hf_pump pump = {.client = request->stream, .client_fd = request->fd};
    if (request->pending.len > HF_PENDING_MAX) {
        pump.backlog = (struct hf_text){request->pending.data + HF_PENDING_MAX, request->pending.len - HF_PENDING_MAX};
        if (!pump.client.read)
            pump.client = hf_socket_stream(&request->fd);
    }
    return pump;
}

/* Returns NULL once a clone has the connection, or else the reason why none has. */
static const char *give_away(struct hf_request *request, struct hf_policy *policy, const struct hf_message *hello)
{
    const struct hf_snapshot *snapshot = hf_snapshot_current();
    if (request->uncovered)
        return request->uncovered;
    if (!snapshot)
        return "not-redactable";
    if (hello->full || request->head.len > HF_HEAD_MAX || request->note_size > HF_NOTE_MAX)
        return "too-large";
    if (hf_spare_is_behind())
        return "busy";
    if (!take_token(policy, request->client.source))
        return "budget";

    struct hf_pump pump = pump_for(request);
    bool kept = pump.client.read;
    int inner[2] = {-1, -1};
    int agent = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int dead = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool ready = agent >= 0 && dead >= 0 && (!kept || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, inner) == 0);
    int client = kept ? inner[0] : request->fd;
    pump.inner = inner[1];

    const char *reason = NULL;
    if (ready && !greet(agent, hello, client)) {
        reason = "agent-unreachable";
    } else if (!ready || !fork_for(request, snapshot, policy, hello, agent, client, kept ? &pump : NULL)) {
        reason = "fork-failed";
    } else {
        if (request->let_go)
            request->let_go(request->connection);
        /* Whatever the server now does to this connection, the client is not touched. */
        dup3(dead, request->fd, O_CLOEXEC);
    }

    const int opened[] = {agent, dead, inner[0], inner[1]};
    for (size_t i = 0; i < sizeof opened / sizeof *opened; i++)
        if (opened[i] >= 0)
            close(opened[i]);
    if (!reason)
        hf_spawn_spares(snapshot);
    return reason;
}

static enum hf_outcome offer(struct hf_request *request, struct hf_policy *policy)
{
    struct hf_message hello = {.bytes = malloc(HF_MESSAGE_MAX), .capacity = HF_MESSAGE_MAX};
    if (!hello.bytes)
        return HF_PATCHED;
    hf_describe(&hello, HF_HELLO, request);
    const char *reason = give_away(request, policy, &hello);
    if (reason)
        hf_refusals_add(hf_refusals_open(), &hello, (struct hf_text){reason, strlen(reason)});
    free(hello.bytes);
    return reason ? HF_PATCHED : HF_DIVERTED;
}

/* Offer it as an HTTP/1 request, on a stream that translates. */
static enum hf_outcome offer_http2(struct hf_request *request, struct hf_policy *policy)
{
    enum hf_outcome outcome = HF_PATCHED;
    struct hf_http2_keeper *keeper = calloc(1, sizeof *keeper);
    char *head = hf_http2_head(request->http2, request->head);
    if (keeper && head) {
        keeper->state = *request->http2;
        keeper->fd = request->fd;
        keeper->transport = request->stream.read ? request->stream : hf_socket_stream(&keeper->fd);
        request->stream = hf_http2_stream(keeper);
        request->head = (struct hf_text){head, strlen(head)};
        outcome = offer(request, policy);
    }
    free(keeper);
    free(head);
    return outcome;
}

enum hf_outcome hf_divert(struct hf_request *request)
{
    struct hf_policy policy;
    if (hf_role() != HF_WORKER)
        return hf_clone_meets(request);
    hf_policy_read(&policy);
    enum hf_state state = hf_policy_state(&policy, request->cve, &request->client, request->url);
    if (state == HF_OFF)
        return HF_PATCHED;
    if (state == HF_OBSERVED)
        request->uncovered = "observed";
    return request->http2 ? offer_http2(request, &policy) : offer(request, &policy);
}
