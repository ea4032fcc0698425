#include "fuzz.h"
#include "heartbeat.h"

#include <sys/socket.h>
#include <unistd.h>

FUZZ_SEED("\x18\3\3\0\5\1\0\x40hi" "\x18\3\3\0\3\1\0\0");

enum hf_role __wrap_hf_role(void)
{
    return HF_IN_DECOY;
}

/* The answer is whole records, and holds no byte of this process: the client's own, or else zeros. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t answer[1 << 18];
    /* Two answers fit into the socket, and nobody reads before the end. */
    size = size < 23 ? size : 23;
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(write(ends[0], data, size) == (ssize_t)size && shutdown(ends[0], SHUT_WR) == 0);
    hf_heartbeat_serve(&(struct hf_arrival){.fd = ends[1]});
    shutdown(ends[1], SHUT_WR);
    size_t got = (size_t)recv(ends[0], answer, sizeof answer, MSG_WAITALL), at = 0;
    while (at < got) {
        size_t end = at + 5 + (size_t)(answer[at + 3] << 8 | answer[at + 4]);
        for (size_t i = at + 6; answer[at] == 24 && i < end; i++)
            CHECK(!answer[i] || memchr(data, answer[i], size));
        at = end;
    }
    CHECK(at == got);
    if (size == fuzz_seed.len && memcmp(data, fuzz_seed.data, size) == 0)
        CHECK(memcmp(answer, "\x18\3\3\0\x53\2\0\x40hi", 10) == 0);
    close(ends[0]);
    close(ends[1]);
    return 0;
}
