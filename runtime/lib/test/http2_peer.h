/* A keeper whose client has sent everything already, and whose output is collected. */
#ifndef HF_HTTP2_PEER_H
#define HF_HTTP2_PEER_H

#include "check.h"
#include "http2.h"
#include "pump.h"

struct peer {
    struct hf_http2_keeper keeper;
    struct hf_stream stream;
    size_t sent_size;
    unsigned char sent[1 << 20];
};

static ssize_t peer_read(void *peer, void *buffer, size_t size)
{
    (void)peer, (void)buffer, (void)size;
    return 0;
}

static bool peer_write(void *context, const void *buffer, size_t size)
{
    struct peer *peer = context;
    const unsigned char *frame = buffer;
    CHECK(size >= HF_FRAME_HEADER && size - HF_FRAME_HEADER == (size_t)(frame[0] << 16 | frame[1] << 8 | frame[2]));
    CHECK(size - HF_FRAME_HEADER <= HF_FRAME_MAX);
    if (size > sizeof peer->sent - peer->sent_size)
        return false;
    memcpy(peer->sent + peer->sent_size, buffer, size);
    peer->sent_size += size;
    return true;
}

static void peer_close(void *peer)
{
    (void)peer;
}

static struct peer *peer_with(struct hf_http2 state)
{
    static struct peer peer;
    peer.keeper = (struct hf_http2_keeper){.state = state, .transport = {peer_read, peer_write, peer_close, &peer}};
    peer.stream = hf_http2_stream(&peer.keeper);
    peer.sent_size = 0;
    return &peer;
}

#endif
