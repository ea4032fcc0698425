/* What the operator has armed, and for whom. */
#ifndef HF_POLICY_H
#define HF_POLICY_H

#include "wire.h"

struct hf_policy {
    size_t size;
    char bytes[64 * 1024];
};

enum hf_state { HF_OFF, HF_OBSERVED, HF_ARMED };

/* A missing or damaged file gives a policy that arms nothing. */
void hf_policy_read(struct hf_policy *policy);

/* The CVE's state for this client and URL. With no client, its highest state for anyone. */
enum hf_state hf_policy_state(struct hf_policy *policy, const char *cve, const struct hf_client *client, struct hf_text url);

/* The banner that this client is shown, or with no client any banner. Empty if there is none. */
struct hf_text hf_policy_banner(struct hf_policy *policy, const struct hf_client *client);

struct hf_text hf_policy_text(struct hf_policy *policy, enum hf_tag tag);
uint64_t hf_policy_number(struct hf_policy *policy, enum hf_tag tag);

#endif
