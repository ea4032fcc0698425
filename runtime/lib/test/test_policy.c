#include "check.h"
#include "policy.h"

#include <arpa/inet.h>

static struct hf_policy policy;
static struct hf_message message, rule;

static void begin_rule(enum hf_tag tag, const char *value)
{
    static char bytes[256];
    rule = HF_MESSAGE_IN(bytes);
    hf_begin(&rule, HF_SCOPE);
    hf_put_string(&rule, tag, value);
}

static void end_rule(void)
{
    hf_put(&message, HF_RULE, rule.bytes, rule.size);
    policy.size = message.size;
}

static const struct hf_client *client(const char *address, const char *host, uint16_t port)
{
    static struct sockaddr_in source, local;
    static struct hf_client made;
    source = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = inet_addr(address)};
    local = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    made = (struct hf_client){(struct sockaddr *)&source, (struct sockaddr *)&local, {host, strlen(host)}};
    return &made;
}

static enum hf_state state(const char *cve, const char *host, uint16_t port, const char *url)
{
    return hf_policy_state(&policy, cve, client("192.0.2.1", host, port), (struct hf_text){url, strlen(url)});
}

int main(void)
{
    message = HF_MESSAGE_IN(policy.bytes);
    hf_begin(&message, HF_POLICY);
    hf_put(&message, HF_EXEMPT, "\0\0\0\0\0\0\0\0\0\0\377\377\300\0\2\200\171", 17);
    begin_rule(HF_CVE, "hosts");
    hf_put_string(&rule, HF_HOST, "shop.example");
    hf_put_string(&rule, HF_HOST, "*.example.org");
    end_rule();
    begin_rule(HF_CVE, "hosts");
    hf_put_number(&rule, HF_OBSERVE, 1);
    end_rule();
    begin_rule(HF_CVE, "bait");
    hf_put_number(&rule, HF_DESTINATION_PORT, 8443);
    hf_put_string(&rule, HF_PATH, "/old/");
    end_rule();
    begin_rule(HF_BANNER, "old/1.0");
    hf_put_number(&rule, HF_DESTINATION_PORT, 80);
    end_rule();

    CHECK(state("hosts", "shop.example", 80, "/") == HF_ARMED);
    CHECK(state("hosts", "SHOP.Example.:8080", 80, "/") == HF_ARMED);
    CHECK(state("hosts", "a.b.example.org", 80, "/") == HF_ARMED);
    CHECK(state("hosts", "example.org", 80, "/") == HF_OBSERVED);
    CHECK(state("hosts", "myshop.example", 80, "/") == HF_OBSERVED);
    CHECK(state("hosts", "", 80, "/") == HF_OBSERVED);
    CHECK(state("host", "shop.example", 80, "/") == HF_OFF);

    CHECK(state("bait", "", 8443, "/old/x") == HF_ARMED);
    CHECK(state("bait", "", 443, "/old/x") == HF_OFF);
    CHECK(state("bait", "", 8443, "/old") == HF_OFF);
    CHECK(hf_policy_state(&policy, "bait", NULL, TEXT("")) == HF_ARMED);

    CHECK(is(hf_policy_banner(&policy, client("192.0.2.127", "", 80)), "old/1.0"));
    CHECK(is(hf_policy_banner(&policy, client("192.0.2.127", "", 443)), ""));
    CHECK(is(hf_policy_banner(&policy, client("192.0.2.128", "", 80)), ""));
    CHECK(hf_policy_state(&policy, "hosts", client("192.0.2.255", "shop.example", 80), TEXT("/")) == HF_OFF);
}
