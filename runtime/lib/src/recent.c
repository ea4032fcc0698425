/* What every request needs of the policy. Each thread reads it again within a second of a change. */
#include "recent.h"

#include "clone.h"
#include "paths.h"
#include "stamp.h"

#include <stdlib.h>
#include <string.h>

static __thread struct {
    uint64_t stamp;
    /* NULL while the policy has no persona. */
    struct hf_policy *policy;
    char mark[HF_TOKEN_MARK_SIZE];
} recent __attribute__((tls_model("initial-exec")));

static void refresh(void)
{
    static struct hf_stamped file = {.path = HF_POLICY_FILE, .every_ms = 250};
    uint64_t stamp = hf_stamp(&file);
    if (stamp == recent.stamp || (!recent.policy && !(recent.policy = malloc(sizeof *recent.policy))))
        return;
    hf_policy_read(recent.policy);
    /* A worker that is out of descriptors tries again. */
    recent.stamp = recent.policy->size ? stamp : 0;
    struct hf_text mark = hf_policy_text(recent.policy, HF_TOKEN_MARK);
    recent.mark[0] = '\0';
    if (mark.len == sizeof recent.mark)
        memcpy(recent.mark, mark.data, mark.len);
    if (hf_policy_banner(recent.policy, NULL).len == 0) {
        free(recent.policy);
        recent.policy = NULL;
    }
}

const char *hf_token_mark(void)
{
    if (hf_role() != HF_WORKER)
        return NULL;
    refresh();
    return recent.mark[0] ? recent.mark : NULL;
}

static struct hf_policy *policy_with_persona(void)
{
    if (hf_role() != HF_WORKER)
        return hf_clone_policy();
    refresh();
    return recent.policy;
}

bool hf_has_persona(void)
{
    return policy_with_persona();
}

struct hf_text hf_banner(const struct hf_client *client)
{
    struct hf_policy *policy = policy_with_persona();
    return policy ? hf_policy_banner(policy, client) : (struct hf_text){"", 0};
}
