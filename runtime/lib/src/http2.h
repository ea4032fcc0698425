/*
 * A keeper's end of an HTTP/2 connection. It finishes the one stream that was diverted, as HTTP/1
 * to the clone, and then sends GOAWAY, so the client opens any later stream on a new connection.
 */
#ifndef HF_HTTP2_H
#define HF_HTTP2_H

#include "answer.h"

#define HF_FRAME_HEADER 9
/* The protocol's default, which none of the three servers raises. */
#define HF_FRAME_MAX 16384

struct hf_http2_keeper {
    struct hf_http2 state;
    struct hf_stream transport;
    int fd;

    size_t frame_size;
    unsigned char frame[HF_FRAME_HEADER + HF_FRAME_MAX];
    /* Whether the end of a body of unknown length is still to be passed on. */
    bool owes_last_chunk;

    struct hf_answer answer;
    bool answering;
    size_t block_size;
    unsigned char block[HF_FRAME_MAX];
};

/* The stream of the request's body and its answer. The keeper's state, transport and fd are set, the rest zero. */
struct hf_stream hf_http2_stream(struct hf_http2_keeper *keeper);

/* Turn the head that a server gives for an HTTP/2 request into HTTP/1.1. The caller frees it; NULL on failure. */
char *hf_http2_head(const struct hf_http2 *state, struct hf_text head);

#endif
