/* What the agent has armed. */
#ifndef HF_POLICY_H
#define HF_POLICY_H

#include "wire.h"

struct hf_policy {
    size_t size;
    char bytes[8192];
};

/* A missing or damaged file gives a policy that arms nothing. */
void hf_policy_read(struct hf_policy *policy);
bool hf_policy_arms(struct hf_policy *policy, const char *cve);
uint64_t hf_policy_number(struct hf_policy *policy, enum hf_tag tag);

#endif
