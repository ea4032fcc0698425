#include "budget.h"
#include "check.h"

#include <arpa/inet.h>

#define SECOND ((uint64_t)1000000000)

static struct hf_budget budget;
static struct hf_policy policy;

static void start(uint64_t node_burst)
{
    struct hf_message message = HF_MESSAGE_IN(policy.bytes);
    hf_begin(&message, HF_POLICY);
    hf_put_number(&message, HF_SOURCE_RATE, 2);
    hf_put_number(&message, HF_SOURCE_BURST, 3);
    hf_put_number(&message, HF_NODE_RATE, 10);
    hf_put_number(&message, HF_NODE_BURST, node_burst);
    policy.size = message.size;
    memset(&budget, 0, sizeof budget);
}

static int taken(const char *address, uint64_t now)
{
    struct sockaddr_in v4 = {.sin_family = AF_INET};
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6};
    void *source = inet_pton(AF_INET, address, &v4.sin_addr) ? (void *)&v4 : &v6;
    inet_pton(AF_INET6, address, &v6.sin6_addr);
    int count = 0;
    for (int i = 0; i < 20; i++)
        count += hf_budget_take(&budget, &policy, source, now);
    return count;
}

int main(void)
{
    start(100);
    CHECK(taken("192.0.2.1", SECOND) == 3);
    CHECK(taken("::ffff:192.0.2.1", SECOND) == 0);
    CHECK(taken("192.0.2.2", SECOND) == 3);
    CHECK(taken("192.0.2.1", 3 * SECOND) == 2);
    CHECK(taken("192.0.2.1", 100 * SECOND) == 3);
    CHECK(taken("2001:db8::1", 100 * SECOND) == 3);
    CHECK(taken("2001:db8::ffff:2", 100 * SECOND) == 0);
    CHECK(taken("2001:db8:0:1::1", 100 * SECOND) == 3);

    /* In 100 s, at a quarter over the rate and then at twelve times the rate. */
    start(100);
    struct sockaddr_in hasty = {.sin_family = AF_INET};
    int given[2] = {0, 0};
    for (uint64_t now = 0; now < 200 * SECOND; now += now < 100 * SECOND ? SECOND * 2 / 5 : SECOND / 24)
        given[now >= 100 * SECOND] += hf_budget_take(&budget, &policy, (void *)&hasty, now);
    CHECK(given[0] >= 190 && given[0] <= 203 && given[1] <= 1);

    /* What a flooding source is denied does not count against the node. */
    start(5);
    CHECK(taken("192.0.2.1", SECOND) == 3);
    CHECK(taken("192.0.2.2", SECOND) == 2);

    /* Sources with a session, in the slots that the agent's test expects too, do not share the newcomers' ration. */
    start(100);
    struct hf_message message = {.bytes = policy.bytes, .size = policy.size, .capacity = sizeof policy.bytes};
    hf_put_number(&message, HF_NEW_RATE, 1);
    hf_put_number(&message, HF_NEW_BURST, 4);
    policy.size = message.size;
    budget.in_session[11271] = budget.in_session[30639] = 1;
    CHECK(taken("192.0.2.1", SECOND) == 3 && taken("192.0.2.2", SECOND) == 1 && taken("192.0.2.3", SECOND) == 0);
    CHECK(taken("192.0.2.9", SECOND) == 3 && taken("2001:db8::9", SECOND) == 3);

    policy.size = 0;
    CHECK(taken("192.0.2.3", 100 * SECOND) == 0);
}
