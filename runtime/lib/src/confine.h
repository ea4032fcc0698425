/* The steps into a decoy, in this order. */
#ifndef HF_CONFINE_H
#define HF_CONFINE_H

#include "wire.h"

/* ENTER's descriptors: the stand-in socket, seven namespaces, and perhaps an eighth. */
#define HF_ENTER_FDS_MIN 8

/*
 * Join the namespaces, take the decoy's identity and drop every capability. Only processes forked
 * after this are in the decoy's pid namespace, so nothing inside sees this one.
 */
bool hf_confine_join(const struct hf_message *enter, const struct hf_fds *fds);

/* Install the seccomp filter. *listener is its notification descriptor, or -1 if none was asked for. */
bool hf_confine_filter(const struct hf_message *enter, int *listener);

/* Ask the kernel whether all of that holds. */
bool hf_confine_confirm(const struct hf_message *enter);

#endif
