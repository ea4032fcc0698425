/* The messages of runtime/PROTOCOL.md, and their way over a socket. */
#ifndef HF_WIRE_H
#define HF_WIRE_H

#include <honeyfarm.h>

#define HF_WIRE_VERSION 1
#define HF_MESSAGE_MAX (128 * 1024)
#define HF_FDS_MAX 9

enum hf_kind {
    HF_POLICY = 1, HF_REFUSAL, HF_HELLO, HF_REFUSE, HF_ENTER, HF_ENTERED, HF_SETTLED, HF_AGAIN,
    HF_MIGRATE, HF_READY, HF_TAKEN, HF_RELEASED, HF_SCOPE,
    HF_SIEVE = 20, HF_SAMPLE, HF_SUSPECT, HF_FAULT,
};

enum hf_tag {
    HF_ID = 1, HF_CVE, HF_REASON, HF_TIME, HF_SOURCE_IP, HF_SOURCE_PORT, HF_DESTINATION_PORT,
    HF_HOST, HF_METHOD, HF_URL, HF_USER_AGENT, HF_HEAD, HF_PENDING, HF_EXECUTES, HF_SCRIPT,
    HF_WAIT_MS, HF_NODE_RATE, HF_NODE_BURST, HF_SOURCE_RATE, HF_SOURCE_BURST, HF_UID, HF_GID,
    HF_FILTER, HF_FD, HF_TLS, HF_MULTIPLEXED, HF_RULE, HF_OBSERVE, HF_PATH, HF_BANNER, HF_EXEMPT,
    HF_TOKEN_MARK, HF_TOKEN, HF_CALL, HF_NEW_RATE, HF_NEW_BURST,
    HF_SIGNATURES = 60, HF_KEYS, HF_DATABASES, HF_SAMPLE_RATE, HF_REPLAYS,
    HF_ADDRESS, HF_PROCESS, HF_CODE, HF_OBJECT, HF_OFFSET, HF_PROGRAM, HF_BODY_KEYS, HF_FIELDS,
};

/* A message in the caller's buffer. A field that does not fit is left out and sets full. */
struct hf_message {
    char *bytes;
    size_t size, capacity;
    bool full;
};

#define HF_MESSAGE_IN(array) ((struct hf_message){.bytes = (array), .capacity = sizeof(array)})

struct hf_fds {
    int at[HF_FDS_MAX];
    size_t count;
};

void hf_begin(struct hf_message *message, enum hf_kind kind);
void hf_put(struct hf_message *message, enum hf_tag tag, const void *data, size_t size);
void hf_put_string(struct hf_message *message, enum hf_tag tag, const char *string);
void hf_put_number(struct hf_message *message, enum hf_tag tag, uint64_t number);

/* The kind, or 0 if the version is unknown or a field runs past the end. */
int hf_kind_of(const struct hf_message *message);

/* Find the next field with this tag from *cursor, which starts at 0. */
bool hf_next(const struct hf_message *message, size_t *cursor, enum hf_tag tag, struct hf_text *value);

/* The first field with this tag: empty, or 0, if there is none. */
struct hf_text hf_get(const struct hf_message *message, enum hf_tag tag);
uint64_t hf_get_number(const struct hf_message *message, enum hf_tag tag);

/* Blocks only if the socket does. */
bool hf_send_fds(int socket, const struct hf_message *message, const struct hf_fds *fds);
/* With one descriptor, or none if fd is negative. */
bool hf_send(int socket, const struct hf_message *message, int fd);
bool hf_send_bare(int socket, enum hf_kind kind, int fd);

/*
 * Wait up to timeout_ms (for ever if negative). Returns the kind, 0 if the peer is gone or sent
 * nonsense, and -1 on a timeout. The caller owns the descriptors.
 */
int hf_receive(int socket, struct hf_message *message, struct hf_fds *fds, int timeout_ms);

#endif
