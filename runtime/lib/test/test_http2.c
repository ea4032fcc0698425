#include "http2_peer.h"

static const struct hf_http2 plain = {.stream = 3, .connection_window = 65535, .stream_window = 65535, .initial_window = 65535};

static bool sent(const struct peer *peer, struct hf_text bytes)
{
    return memmem(peer->sent, peer->sent_size, bytes.data, bytes.len);
}

static bool reads(struct peer *peer, const char *expected)
{
    char buffer[HF_PUMP_CHUNK];
    ssize_t size = peer->stream.read(peer->stream.data, buffer, sizeof buffer);
    return size >= 0 && is((struct hf_text){buffer, (size_t)size}, expected);
}

static bool answers(struct peer *peer, const char *answer)
{
    return peer->stream.write(peer->stream.data, answer, strlen(answer));
}

static void an_answer_becomes_frames_and_ends_the_connection(void)
{
    struct peer *peer = peer_with(plain);
    CHECK(answers(peer, "HTTP/1.1 206 Partial\r\nConnection: close\r\nX-A: b\r\n\r\nhi"));
    peer->stream.close(peer->stream.data);
    struct hf_text expected = TEXT("\0\0\25\1\4\0\0\0\3" "\40\0\7:status\003206\0\3x-a\1b"
                                   "\0\0\2\0\0\0\0\0\3hi" "\0\0\0\0\1\0\0\0\3" "\0\0\10\7\0\0\0\0\0\0\0\0\3\0\0\0\0");
    CHECK(peer->sent_size == expected.len && sent(peer, expected));
}

static void no_answer_means_no_frames(void)
{
    struct peer *peer = peer_with(plain);
    CHECK(!answers(peer, "HTTP/1.1 200 OK\r\nBad Name: b\r\n\r\n"));
    peer->stream.close(peer->stream.data);
    CHECK(peer->sent_size == 0);
}

static void a_body_of_unknown_length_is_chunked_and_other_streams_are_ignored(void)
{
    struct hf_http2 state = plain;
    state.body = TEXT("early");
    state.body_open = true;
    state.frames = TEXT("\0\0\5\0\1\0\0\0\5other" "\0\0\7\0\11\0\0\0\3\2late\0\0");
    char *head = hf_http2_head(&state, TEXT("POST /a HTTP/2.0\r\nHost: h\r\n\r\n"));
    CHECK(strcmp(head, "POST /a HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n") == 0);
    free(head);

    struct peer *peer = peer_with(state);
    CHECK(reads(peer, "5\r\nearly\r\n") && reads(peer, "4\r\nlate\r\n") && reads(peer, "0\r\n\r\n") && reads(peer, ""));
    CHECK(sent(peer, TEXT("\0\0\4\10\0\0\0\0\3\0\0\0\5")));
}

static void the_answer_waits_for_the_window(void)
{
    struct hf_http2 state = plain;
    state.stream_window = 2;
    state.frames = TEXT("\0\0\4\10\0\0\0\0\3\0\0\0\3");
    struct peer *peer = peer_with(state);
    CHECK(!answers(peer, "HTTP/1.1 200 OK\r\n\r\nabcdefgh"));
    CHECK(sent(peer, TEXT("\0\0\2\0\0\0\0\0\3ab\0\0\3\0\0\0\0\0\3cde")) && !sent(peer, TEXT("f")));
}

static void long_values_take_more_length_bytes(void)
{
    char answer[1500];
    struct peer *peer = peer_with(plain);
    snprintf(answer, sizeof answer, "HTTP/1.1 200 OK\r\na: %01337d\r\n\r\n", 0);
    CHECK(answers(peer, answer) && sent(peer, TEXT("\1a\177\272\01100")));
}

int main(void)
{
    an_answer_becomes_frames_and_ends_the_connection();
    no_answer_means_no_frames();
    a_body_of_unknown_length_is_chunked_and_other_streams_are_ignored();
    the_answer_waits_for_the_window();
    long_values_take_more_length_bytes();
}
