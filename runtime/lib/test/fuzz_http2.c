#include "fuzz.h"
#include "http2_peer.h"

/* The first byte says where the client's frames end and the decoy's answer begins. */
FUZZ_SEED("\73"
          "\0\0\6\4\0\0\0\0\0\0\4\0\0\0\7"
          "\0\0\5\0\11\0\0\0\1\1abc\0"
          "\0\0\10\6\0\0\0\0\00012345678"
          "\0\0\4\10\0\0\0\0\1\0\0\0\11"
          "HTTP/1.1 200 OK\r\nA: b\r\n\r\n0123456789abcdef");

/* Whatever either side sends, only well-formed frames go out, and reads stay inside the buffer. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char buffer[HF_PUMP_CHUNK];
    if (size == 0)
        return 0;
    size_t split = data[0] < size - 1 ? data[0] : size - 1;
    struct peer *peer = peer_with((struct hf_http2){
        .stream = 1, .connection_window = 65535, .stream_window = 4, .initial_window = 4,
        .frames = {(const char *)data + 1, split}, .body = TEXT("x"), .body_open = true, .body_sized = size % 2,
    });
    for (int reads = 0; reads < 2; reads++)
        CHECK(peer->stream.read(peer->stream.data, buffer, sizeof buffer) <= (ssize_t)sizeof buffer);
    peer->stream.write(peer->stream.data, data + 1 + split, size - 1 - split);
    peer->stream.close(peer->stream.data);
    free(hf_http2_head(&peer->keeper.state, (struct hf_text){(const char *)data, size}));
    return 0;
}
