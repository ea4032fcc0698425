#include "budget.h"

#include "address.h"
#include "paths.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct hf_budget *hf_budget_open(void)
{
    struct stat status;
    void *budget = MAP_FAILED;
    int fd = open(HF_BUDGET_FILE, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    if (fstat(fd, &status) == 0 && (size_t)status.st_size >= sizeof(struct hf_budget))
        budget = mmap(NULL, sizeof(struct hf_budget), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return budget == MAP_FAILED ? NULL : budget;
}

void hf_budget_close(struct hf_budget *budget)
{
    munmap(budget, sizeof *budget);
}

/* An IPv4 address, in either notation, or an IPv6 /64. */
static uint64_t source_key(const struct sockaddr *source)
{
    struct in6_addr address = hf_address_of(source);
    uint64_t key;
    memcpy(&key, address.s6_addr + (IN6_IS_ADDR_V4MAPPED(&address) ? 8 : 0), sizeof key);
    return __builtin_bswap64(key);
}

static bool take(_Atomic uint64_t *bucket, uint64_t rate, uint64_t burst, uint64_t now_ns)
{
    if (rate == 0)
        return false;
    uint64_t interval = 1000000000 / rate;
    uint64_t full_at = atomic_load(bucket), next;
    do {
        next = (full_at > now_ns ? full_at : now_ns) + interval;
        if (next - now_ns > burst * interval)
            return false;
    } while (!atomic_compare_exchange_weak(bucket, &full_at, next));
    return true;
}

/*
 * A refusal costs a tenth of a token, up to a second's debt. So a source that is a little too fast keeps most of its
 * ration, and one that floods gets no clone to compete with other attackers' decoys.
 */
static bool take_for_source(_Atomic uint64_t *bucket, uint64_t rate, uint64_t burst, uint64_t now_ns)
{
    if (take(bucket, rate, burst, now_ns))
        return true;
    if (rate && *bucket < now_ns + (burst + rate) * (1000000000 / rate))
        *bucket += 100000000 / rate;
    return false;
}

bool hf_budget_take(struct hf_budget *budget, struct hf_policy *policy, const struct sockaddr *source,
                    uint64_t now_ns)
{
    uint64_t key = source_key(source);
    uint64_t hash = (key ^ key >> 32) * 0x9e3779b97f4a7c15 >> 32;
    size_t slot = hash % (sizeof budget->sources / sizeof *budget->sources);
    /* A clone that finds the pool empty costs as much as a diversion, and a flood of those would starve the pool. */
    uint64_t new_rate = budget->in_session[hash % sizeof budget->in_session] ? 0 : hf_policy_number(policy, HF_NEW_RATE);
    return take_for_source(&budget->sources[slot], hf_policy_number(policy, HF_SOURCE_RATE),
                           hf_policy_number(policy, HF_SOURCE_BURST), now_ns)
        && (!new_rate || take(&budget->newcomers, new_rate, hf_policy_number(policy, HF_NEW_BURST), now_ns))
        && take(&budget->node, hf_policy_number(policy, HF_NODE_RATE),
                hf_policy_number(policy, HF_NODE_BURST), now_ns);
}
