/* TLS heartbeat records (RFC 6520), as a client sends them before its handshake is finished. */
#ifndef HF_HEARTBEAT_H
#define HF_HEARTBEAT_H

#include <honeyfarm.h>

/* The record's header, the message's type, and the length that it claims for its payload. */
#define HF_HEARTBEAT_START 8

/* Whether these bytes open a request that claims more payload than its record holds. */
bool hf_heartbeat_overreaches(const unsigned char start[HF_HEARTBEAT_START]);

/* A clone's answer to such requests: invented memory in a decoy, and the patched alert otherwise. */
void hf_heartbeat_serve(const struct hf_arrival *arrival);

#endif
