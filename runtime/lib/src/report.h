/* What the agent learns about a request. */
#ifndef HF_REPORT_H
#define HF_REPORT_H

#include "wire.h"

/* How much of a request's pending bytes a message holds. A keeper delivers the rest. */
#define HF_PENDING_MAX (48 * 1024)

/* Draw request->id, and write a message of this kind about the request. */
void hf_describe(struct hf_message *message, enum hf_kind kind, struct hf_request *request);

/* The file of refusals, or -1. A clone opens it before it leaves the node's file system. */
int hf_refusals_open(void);

/*
 * Record that the request in a message from hf_describe() got the plain patch, and close the
 * file. Its headers and body, which may be an innocent user's, are left out.
 */
void hf_refusals_add(int refusals, const struct hf_message *description, struct hf_text reason);

#endif
