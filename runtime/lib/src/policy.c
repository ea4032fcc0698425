#include "policy.h"

#include "paths.h"

#include <fcntl.h>
#include <string.h>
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

bool hf_policy_arms(struct hf_policy *policy, const char *cve)
{
    struct hf_message message = message_of(policy);
    struct hf_text armed;
    for (size_t cursor = 0; hf_next(&message, &cursor, HF_CVE, &armed);)
        if (armed.len == strlen(cve) && memcmp(armed.data, cve, armed.len) == 0)
            return true;
    return false;
}

uint64_t hf_policy_number(struct hf_policy *policy, enum hf_tag tag)
{
    struct hf_message message = message_of(policy);
    return hf_get_number(&message, tag);
}
