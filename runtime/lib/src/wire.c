#include "wire.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { HEADER_SIZE = 2, FIELD_HEADER_SIZE = 5 };

void hf_begin(struct hf_message *message, enum hf_kind kind)
{
    message->bytes[0] = HF_WIRE_VERSION;
    message->bytes[1] = (char)kind;
    message->size = HEADER_SIZE;
    message->full = false;
}

void hf_put(struct hf_message *message, enum hf_tag tag, const void *data, size_t size)
{
    size_t room = message->capacity - message->size;
    if (room < FIELD_HEADER_SIZE || room - FIELD_HEADER_SIZE < size) {
        message->full = true;
        return;
    }
    char *field = message->bytes + message->size;
    uint32_t length = (uint32_t)size;
    field[0] = (char)tag;
    memcpy(field + 1, &length, sizeof length);
    if (size)
        memcpy(field + FIELD_HEADER_SIZE, data, size);
    message->size += FIELD_HEADER_SIZE + size;
}

void hf_put_string(struct hf_message *message, enum hf_tag tag, const char *string)
{
    hf_put(message, tag, string, strlen(string));
}

void hf_put_number(struct hf_message *message, enum hf_tag tag, uint64_t number)
{
    hf_put(message, tag, &number, sizeof number);
}

/* Returns the tag of the field at *cursor and steps past it, or -1 if no whole field is there. */
static int step(const struct hf_message *message, size_t *cursor, struct hf_text *value)
{
    size_t at = HEADER_SIZE + *cursor;
    uint32_t length;
    if (message->size < at + FIELD_HEADER_SIZE)
        return -1;
    memcpy(&length, message->bytes + at + 1, sizeof length);
    if (message->size - at - FIELD_HEADER_SIZE < length)
        return -1;
    *value = (struct hf_text){message->bytes + at + FIELD_HEADER_SIZE, length};
    *cursor += FIELD_HEADER_SIZE + (size_t)length;
    return (unsigned char)message->bytes[at];
}

int hf_kind_of(const struct hf_message *message)
{
    size_t cursor = 0;
    struct hf_text value;
    if (message->size < HEADER_SIZE || message->bytes[0] != HF_WIRE_VERSION)
        return 0;
    while (step(message, &cursor, &value) >= 0)
        continue;
    return HEADER_SIZE + cursor == message->size ? (unsigned char)message->bytes[1] : 0;
}

bool hf_next(const struct hf_message *message, size_t *cursor, enum hf_tag tag, struct hf_text *value)
{
    for (int found; (found = step(message, cursor, value)) >= 0;)
        if (found == (int)tag)
            return true;
    return false;
}

struct hf_text hf_get(const struct hf_message *message, enum hf_tag tag)
{
    size_t cursor = 0;
    struct hf_text value;
    return hf_next(message, &cursor, tag, &value) ? value : (struct hf_text){"", 0};
}

uint64_t hf_get_number(const struct hf_message *message, enum hf_tag tag)
{
    struct hf_text value = hf_get(message, tag);
    uint64_t number = 0;
    if (value.len == sizeof number)
        memcpy(&number, value.data, sizeof number);
    return number;
}

union rights {
    struct cmsghdr header;
    char space[CMSG_SPACE(HF_FDS_MAX * sizeof(int)) + CMSG_SPACE(sizeof(struct ucred))];
};

bool hf_send_fds(int socket, const struct hf_message *message, const struct hf_fds *fds)
{
    size_t size = fds->count * sizeof *fds->at;
    struct iovec part = {message->bytes, message->size};
    union rights rights = {.space = {0}};
    struct msghdr header = {.msg_iov = &part, .msg_iovlen = 1};
    if (size) {
        rights.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&rights.header), fds->at, size);
        header.msg_control = &rights;
        header.msg_controllen = CMSG_SPACE(size);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL)) == (ssize_t)message->size;
}

bool hf_send(int socket, const struct hf_message *message, int fd)
{
    return hf_send_fds(socket, message, &(struct hf_fds){{fd}, fd >= 0});
}

bool hf_send_bare(int socket, enum hf_kind kind, int fd)
{
    char bytes[HEADER_SIZE];
    struct hf_message message = HF_MESSAGE_IN(bytes);
    hf_begin(&message, kind);
    return hf_send(socket, &message, fd);
}

int hf_receive(int socket, struct hf_message *message, struct hf_fds *fds, int timeout_ms)
{
    struct pollfd readable = {.fd = socket, .events = POLLIN};
    struct iovec part = {message->bytes, message->capacity};
    union rights rights;
    struct msghdr header = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};

    message->size = fds->count = 0;
    if (TEMP_FAILURE_RETRY(poll(&readable, 1, timeout_ms)) == 0)
        return -1;
    ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC | MSG_DONTWAIT));
    if (size <= 0)
        return 0;
    for (struct cmsghdr *item = CMSG_FIRSTHDR(&header); item; item = CMSG_NXTHDR(&header, item)) {
        if (item->cmsg_level != SOL_SOCKET || item->cmsg_type != SCM_RIGHTS)
            continue;
        size_t count = (item->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        if (count > HF_FDS_MAX)
            return 0;
        memcpy(fds->at, CMSG_DATA(item), count * sizeof(int));
        fds->count = count;
    }
    if (header.msg_flags & (MSG_TRUNC | MSG_CTRUNC))
        return 0;
    message->size = (size_t)size;
    return hf_kind_of(message);
}
