#include "report.h"

#include "address.h"
#include "budget.h"
#include "paths.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { TEXT_MAX = 2048, REFUSALS_MAX = 4 << 20 };

static void put_cut(struct hf_message *message, enum hf_tag tag, struct hf_text text)
{
    hf_put(message, tag, text.data, text.len < TEXT_MAX ? text.len : TEXT_MAX);
}

static void put_source(struct hf_message *message, const struct sockaddr *source)
{
    const void *v4 = &((const struct sockaddr_in *)source)->sin_addr;
    const void *v6 = &((const struct sockaddr_in6 *)source)->sin6_addr;
    char text[INET6_ADDRSTRLEN];
    if (inet_ntop(source->sa_family, source->sa_family == AF_INET6 ? v6 : v4, text, sizeof text))
        hf_put_string(message, HF_SOURCE_IP, text);
    hf_put_number(message, HF_SOURCE_PORT, hf_port_of(source));
}

void hf_describe(struct hf_message *message, enum hf_kind kind, struct hf_request *request)
{
    uint64_t id;
    struct timespec now;
    arc4random_buf(&id, sizeof id);
    snprintf(request->id, sizeof request->id, "%016" PRIx64, id);
    clock_gettime(CLOCK_REALTIME, &now);

    hf_begin(message, kind);
    hf_put_string(message, HF_ID, request->id);
    hf_put_string(message, HF_CVE, request->cve);
    hf_put_number(message, HF_TIME, (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
    put_source(message, request->client.source);
    hf_put_number(message, HF_DESTINATION_PORT, hf_port_of(request->client.local));
    put_cut(message, HF_HOST, request->client.host);
    put_cut(message, HF_METHOD, request->method);
    put_cut(message, HF_URL, request->url);
    put_cut(message, HF_USER_AGENT, request->user_agent);
    if (request->tls)
        hf_put_number(message, HF_TLS, 1);
    if (request->multiplexed)
        hf_put_number(message, HF_MULTIPLEXED, 1);
    if (request->executes)
        hf_put_number(message, HF_EXECUTES, 1);
    if (request->script)
        hf_put_string(message, HF_SCRIPT, request->script);
    hf_put(message, HF_HEAD, request->head.data, request->head.len);
    hf_put(message, HF_PENDING, request->pending.data,
           request->pending.len < HF_PENDING_MAX ? request->pending.len : HF_PENDING_MAX);
}

int hf_refusals_open(void)
{
    return open(HF_REFUSALS_FILE, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static void count_lost_refusal(void)
{
    struct hf_budget *budget = hf_budget_open();
    if (!budget)
        return;
    budget->lost_refusals++;
    hf_budget_close(budget);
}

void hf_refusals_add(int refusals, const struct hf_message *description, struct hf_text reason)
{
    static const enum hf_tag kept[] = {
        HF_ID, HF_CVE, HF_TIME, HF_SOURCE_IP, HF_SOURCE_PORT, HF_DESTINATION_PORT,
        HF_HOST, HF_METHOD, HF_URL, HF_USER_AGENT, HF_TLS, HF_MULTIPLEXED, HF_TOKEN,
    };
    struct {
        uint32_t size;
        char bytes[6 * TEXT_MAX];
    } record;
    struct hf_message message = HF_MESSAGE_IN(record.bytes);
    struct stat status;

    hf_begin(&message, HF_REFUSAL);
    put_cut(&message, HF_REASON, reason);
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++) {
        struct hf_text value = hf_get(description, kept[i]);
        if (value.len)
            hf_put(&message, kept[i], value.data, value.len);
    }
    record.size = (uint32_t)message.size;

    ssize_t size = (ssize_t)(sizeof record.size + message.size);
    if (fstat(refusals, &status) || status.st_size > REFUSALS_MAX || write(refusals, &record, (size_t)size) != size)
        count_lost_refusal();
    close(refusals);
}
