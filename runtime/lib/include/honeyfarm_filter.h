/*
 * How a server shows its requests to the filter. docs/signatures.md says what is made of them.
 * One thread shows a head from hf_inspect_begin() to hf_inspect_head(), with no other in between.
 */
#ifndef HONEYFARM_FILTER_H
#define HONEYFARM_FILTER_H

#include <honeyfarm.h>

#define HF_BLOCKED_STATUS 403

/* The check under which a server that was started for replays gives every request to a clone. */
#define HF_REPLAY_CVE "CVE-0000-0000"

enum hf_verdict {
    HF_PASS,
    /* Answer with HF_BLOCKED_STATUS, and act on no more of the request. */
    HF_BLOCK,
    /* Divert the request under HF_REPLAY_CVE, with nothing to act out. */
    HF_REPLAY,
};

/* What the filter keeps of a request after its head. */
struct hf_inspection;

/* Whether to call the others. It is cheap enough for every request. */
HF_API bool hf_inspects(void);

/* Of a request, only its client, method, url, user_agent, tls and multiplexed count. */
HF_API void hf_inspect_begin(const struct hf_request *request);
HF_API void hf_inspect_header(struct hf_text name, struct hf_text value);

/* If this sets *inspection to other than NULL, show it the body and end it. */
HF_API enum hf_verdict hf_inspect_head(struct hf_request *request, bool has_body, struct hf_inspection **inspection);

/* Show each piece of the body, without its framing, before the server acts on it. */
HF_API enum hf_verdict hf_inspect_body(struct hf_inspection *inspection, struct hf_request *request, struct hf_text piece,
                                       bool last);

/* Frees the inspection. The status is the answer's, or 0. */
HF_API void hf_inspect_end(struct hf_inspection *inspection, int status);

#endif
