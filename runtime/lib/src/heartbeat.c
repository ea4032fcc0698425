#include "heartbeat.h"

#include "pump.h"

#include <poll.h>
#include <string.h>

enum { ALERT = 21, HEARTBEAT = 24, REQUEST = 1, RESPONSE = 2 };
enum { RECORD_HEADER = 5, MESSAGE_HEADER = 3, PADDING = 16, RECORD_MAX = 16384 };

static size_t length_at(const unsigned char *bytes)
{
    return (size_t)bytes[0] << 8 | bytes[1];
}

bool hf_heartbeat_overreaches(const unsigned char start[HF_HEARTBEAT_START])
{
    size_t record = length_at(start + 3);
    return start[0] == HEARTBEAT && start[5] == REQUEST && record >= MESSAGE_HEADER
        && length_at(start + 6) > record - MESSAGE_HEADER;
}

static bool receive(int fd, unsigned char *bytes, size_t size)
{
    for (ssize_t got; size; bytes += got, size -= (size_t)got)
        if (!hf_await_client(fd, POLLIN) || (got = recv(fd, bytes, size, 0)) <= 0)
            return false;
    return true;
}

/* The version is the client's own. */
static bool send_records(int fd, int type, const unsigned char *start, const unsigned char *bytes, size_t size)
{
    struct hf_stream client = hf_socket_stream(&fd);
    for (size_t part; size; bytes += part, size -= part) {
        part = size < RECORD_MAX ? size : RECORD_MAX;
        unsigned char header[RECORD_HEADER] = {(unsigned char)type, start[1], start[2], (unsigned char)(part >> 8), (unsigned char)part};
        if (!client.write(client.data, header, sizeof header) || !client.write(client.data, bytes, part))
            return false;
    }
    return true;
}

/* Nothing here is read from the process: the "memory" is a file of the decoy. */
static bool bleed(int fd, const unsigned char *start)
{
    static unsigned char message[MESSAGE_HEADER + UINT16_MAX + PADDING];
    size_t sent = length_at(start + 3) - MESSAGE_HEADER, claimed = length_at(start + 6);
    memset(message, 0, sizeof message);
    if (!receive(fd, message + MESSAGE_HEADER, sent))
        return false;
    message[0] = RESPONSE;
    memcpy(message + 1, start + 6, 2);
    hf_read_invented(HF_HONEY_DIR "/worker.core", message + MESSAGE_HEADER + sent, claimed - sent);
    return send_records(fd, HEARTBEAT, start, message, MESSAGE_HEADER + claimed + PADDING);
}

void hf_heartbeat_serve(const struct hf_arrival *arrival)
{
    static const unsigned char unexpected_message[] = {2, 10};
    unsigned char start[HF_HEARTBEAT_START];
    while (receive(arrival->fd, start, sizeof start)) {
        if (hf_role() != HF_IN_DECOY || !hf_heartbeat_overreaches(start)) {
            send_records(arrival->fd, ALERT, start, unexpected_message, sizeof unexpected_message);
            return;
        }
        if (!bleed(arrival->fd, start))
            return;
    }
}
