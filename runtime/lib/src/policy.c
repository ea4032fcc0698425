#include "policy.h"

#include "address.h"
#include "paths.h"

#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static struct hf_message message_of(struct hf_policy *policy)
{
    return (struct hf_message){.bytes = policy->bytes, .size = policy->size};
}

void hf_policy_read(struct hf_policy *policy)
{
    policy->size = 0;
    int fd = open(HF_POLICY_FILE, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    ssize_t size = read(fd, policy->bytes, sizeof policy->bytes);
    close(fd);
    policy->size = size > 0 ? (size_t)size : 0;
    struct hf_message message = message_of(policy);
    if (hf_kind_of(&message) != HF_POLICY)
        policy->size = 0;
}

/* A host as the client wrote it, less its port and final dot. */
static struct hf_text bare_host(struct hf_text host)
{
    const char *colon = host.len ? memrchr(host.data, ':', host.len) : NULL;
    if (colon && host.data[host.len - 1] != ']')
        host.len = (size_t)(colon - host.data);
    if (host.len && host.data[host.len - 1] == '.')
        host.len--;
    return host;
}

/* "*.example.org" stands for every name below that domain. */
static bool host_matches(struct hf_text listed, struct hf_text host)
{
    size_t star = listed.len && *listed.data == '*', size = listed.len - star;
    return size && (star ? host.len > size : host.len == size)
        && strncasecmp(listed.data + star, host.data + host.len - size, size) == 0;
}

static bool is_same(struct hf_text listed, struct hf_text value)
{
    return listed.len == value.len && memcmp(listed.data, value.data, value.len) == 0;
}

static bool is_prefix(struct hf_text listed, struct hf_text url)
{
    return url.len && listed.len <= url.len && memcmp(listed.data, url.data, listed.len) == 0;
}

/* A scope that lists nothing under a tag is not limited by it. */
static bool admits(const struct hf_message *scope, enum hf_tag tag, bool (*matches)(struct hf_text, struct hf_text),
                   struct hf_text value)
{
    struct hf_text listed;
    bool limited = false;
    for (size_t cursor = 0; hf_next(scope, &cursor, tag, &listed); limited = true)
        if (matches(listed, value))
            return true;
    return !limited;
}

static bool is_exempt(const struct hf_message *policy, const struct sockaddr *source)
{
    struct in6_addr address = hf_address_of(source);
    struct hf_text network;
    for (size_t cursor = 0; hf_next(policy, &cursor, HF_EXEMPT, &network);) {
        const unsigned char *bytes = (const unsigned char *)network.data;
        if (network.len != sizeof address + 1 || bytes[sizeof address] > 128)
            continue;
        size_t whole = bytes[sizeof address] / 8, bits = bytes[sizeof address] % 8;
        if (memcmp(bytes, &address, whole) == 0 && (!bits || (bytes[whole] ^ address.s6_addr[whole]) >> (8 - bits) == 0))
            return true;
    }
    return false;
}

/* Find the next rule that applies to the client, or to anyone if there is none. */
static bool next_rule(struct hf_policy *policy, size_t *cursor, const struct hf_client *client, struct hf_message *rule)
{
    struct hf_message message = message_of(policy);
    uint64_t port = client ? hf_port_of(client->local) : 0;
    if (*cursor == 0 && client && is_exempt(&message, client->source))
        return false;
    for (struct hf_text bytes; hf_next(&message, cursor, HF_RULE, &bytes);) {
        *rule = (struct hf_message){.bytes = (char *)(uintptr_t)bytes.data, .size = bytes.len};
        if (!client || (admits(rule, HF_HOST, host_matches, bare_host(client->host))
                        && admits(rule, HF_DESTINATION_PORT, is_same, (struct hf_text){(const char *)&port, sizeof port})))
            return true;
    }
    return false;
}

enum hf_state hf_policy_state(struct hf_policy *policy, const char *cve, const struct hf_client *client, struct hf_text url)
{
    enum hf_state state = HF_OFF;
    struct hf_message rule;
    for (size_t cursor = 0; state != HF_ARMED && next_rule(policy, &cursor, client, &rule);)
        if (is_same(hf_get(&rule, HF_CVE), (struct hf_text){cve, strlen(cve)}) && (!client || admits(&rule, HF_PATH, is_prefix, url)))
            state = hf_get_number(&rule, HF_OBSERVE) ? HF_OBSERVED : HF_ARMED;
    return state;
}

struct hf_text hf_policy_banner(struct hf_policy *policy, const struct hf_client *client)
{
    struct hf_text banner = {"", 0};
    struct hf_message rule;
    for (size_t cursor = 0; banner.len == 0 && next_rule(policy, &cursor, client, &rule);)
        banner = hf_get(&rule, HF_BANNER);
    return banner;
}

struct hf_text hf_policy_text(struct hf_policy *policy, enum hf_tag tag)
{
    struct hf_message message = message_of(policy);
    return hf_get(&message, tag);
}

uint64_t hf_policy_number(struct hf_policy *policy, enum hf_tag tag)
{
    struct hf_message message = message_of(policy);
    return hf_get_number(&message, tag);
}
