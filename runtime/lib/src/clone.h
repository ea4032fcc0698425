/* The life of a clone. */
#ifndef HF_CLONE_H
#define HF_CLONE_H

#include "carry.h"

/* The answer of last resort, when not even the patched server can be run. */
#define HF_PLAIN_ERROR "HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"

/* Drop all that a new fork has of the worker, but for the carry area and its two descriptors. */
bool hf_clone_redact(struct hf_carry *carry);

/* Take the attack in the carry area to the decoy that the agent names, or refuse it. */
_Noreturn void hf_clone_place(struct hf_carry *carry);

/* Both, for a clone that is forked for its attack. It never returns. */
int hf_clone_main(void *carry);

/* Run the server on carry->arrival in this role, and exit. */
_Noreturn void hf_clone_serve(struct hf_carry *carry, enum hf_role role, bool may_execute);

/* The policy at the time of the attack. */
struct hf_policy *hf_clone_policy(void);

/* hf_divert() for a clone that is serving. */
enum hf_outcome hf_clone_meets(struct hf_request *request);

#endif
