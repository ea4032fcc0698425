/* The persona's banner. This runs for every response, so each thread reads the policy once a second. */
#include "clone.h"

#include <stdlib.h>
#include <time.h>

static __thread struct {
    time_t read_at;
    /* NULL while the policy has no persona. */
    struct hf_policy *policy;
} cached __attribute__((tls_model("initial-exec")));

static struct hf_policy *recent_policy(void)
{
    time_t now = time(NULL);
    if (now == cached.read_at)
        return cached.policy;
    cached.read_at = now;
    if (!cached.policy && !(cached.policy = malloc(sizeof *cached.policy)))
        return NULL;
    hf_policy_read(cached.policy);
    if (hf_policy_banner(cached.policy, NULL).len == 0) {
        free(cached.policy);
        cached.policy = NULL;
    }
    return cached.policy;
}

bool hf_has_persona(void)
{
    return hf_role() != HF_WORKER || recent_policy();
}

struct hf_text hf_banner(const struct hf_client *client)
{
    struct hf_policy *policy = hf_role() == HF_WORKER ? recent_policy() : hf_clone_policy();
    return policy ? hf_policy_banner(policy, client) : (struct hf_text){"", 0};
}
