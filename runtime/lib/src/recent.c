/* What every request needs of the policy. Each thread reads it once a second. */
#include "recent.h"

#include "clone.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static __thread struct {
    time_t read_at;
    /* NULL while the policy has no persona. */
    struct hf_policy *policy;
    char mark[HF_TOKEN_MARK_SIZE];
} recent __attribute__((tls_model("initial-exec")));

static void refresh(void)
{
    time_t now = time(NULL);
    if (now == recent.read_at)
        return;
    recent.read_at = now;
    if (!recent.policy && !(recent.policy = malloc(sizeof *recent.policy)))
        return;
    hf_policy_read(recent.policy);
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
