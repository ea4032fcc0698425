#include "http2.h"

#include "pump.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

enum { DATA = 0, HEADERS = 1, RST_STREAM = 3, SETTINGS = 4, PING = 6, GOAWAY = 7, WINDOW_UPDATE = 8 };
enum { END_STREAM = 1, ACK = 1, END_HEADERS = 4, PADDED = 8 };
enum { INITIAL_WINDOW_SIZE = 4 };
enum { CHUNK_FRAMING = 16 };

_Static_assert(HF_FRAME_MAX + CHUNK_FRAMING <= HF_PUMP_CHUNK, "a frame's data must fit one read");

static uint32_t get(const unsigned char *bytes, size_t size)
{
    uint32_t number = 0;
    while (size--)
        number = number << 8 | *bytes++;
    return number;
}

static void put(unsigned char *bytes, size_t size, uint32_t number)
{
    for (; size--; number >>= 8)
        bytes[size] = (unsigned char)number;
}

static bool send_frame(struct hf_http2_keeper *keeper, int type, int flags, uint32_t stream, const void *payload, size_t size)
{
    unsigned char frame[HF_FRAME_HEADER + HF_FRAME_MAX];
    put(frame, 3, (uint32_t)size);
    frame[3] = (unsigned char)type;
    frame[4] = (unsigned char)flags;
    put(frame + 5, 4, stream);
    memcpy(frame + HF_FRAME_HEADER, payload, size);
    return keeper->transport.write(keeper->transport.data, frame, HF_FRAME_HEADER + size);
}

/* Let the client send as many bytes again. */
static bool give_credit(struct hf_http2_keeper *keeper, size_t size)
{
    unsigned char increment[4];
    put(increment, sizeof increment, (uint32_t)size);
    return size == 0 || !keeper->state.body_open
        || (send_frame(keeper, WINDOW_UPDATE, 0, 0, increment, sizeof increment)
            && send_frame(keeper, WINDOW_UPDATE, 0, keeper->state.stream, increment, sizeof increment));
}

static struct hf_text take(struct hf_text *from, size_t most)
{
    struct hf_text taken = {from->data, from->len < most ? from->len : most};
    from->data += taken.len;
    from->len -= taken.len;
    return taken;
}

static ssize_t read_input(struct hf_http2_keeper *keeper, void *buffer, size_t size)
{
    if (keeper->state.frames.len == 0)
        return keeper->transport.read(keeper->transport.data, buffer, size);
    struct hf_text taken = take(&keeper->state.frames, size);
    memcpy(buffer, taken.data, taken.len);
    return (ssize_t)taken.len;
}

/* Returns 1 once keeper->frame is whole, and otherwise as a stream's read does. */
static ssize_t read_frame(struct hf_http2_keeper *keeper)
{
    for (;;) {
        size_t size = HF_FRAME_HEADER + (keeper->frame_size < HF_FRAME_HEADER ? 0 : get(keeper->frame, 3));
        if (size > sizeof keeper->frame)
            return 0;
        if (keeper->frame_size == size) {
            keeper->frame_size = 0;
            return 1;
        }
        ssize_t got = read_input(keeper, keeper->frame + keeper->frame_size, size - keeper->frame_size);
        if (got <= 0)
            return got;
        keeper->frame_size += (size_t)got;
    }
}

static bool apply_settings(struct hf_http2_keeper *keeper, const unsigned char *payload, size_t size)
{
    for (size_t at = 0; at + 6 <= size; at += 6) {
        if (get(payload + at, 2) == INITIAL_WINDOW_SIZE) {
            keeper->state.stream_window += get(payload + at + 2, 4) - keeper->state.initial_window;
            keeper->state.initial_window = get(payload + at + 2, 4);
        }
    }
    return send_frame(keeper, SETTINGS, ACK, 0, "", 0);
}

/* Act on the frame that was just read. *data is what it adds to the request's body. */
static bool handle_frame(struct hf_http2_keeper *keeper, struct hf_text *data)
{
    struct hf_http2 *state = &keeper->state;
    const unsigned char *payload = keeper->frame + HF_FRAME_HEADER;
    size_t size = get(keeper->frame, 3);
    int type = keeper->frame[3], flags = keeper->frame[4];
    uint32_t stream = get(keeper->frame + 5, 4) & INT32_MAX;

    *data = (struct hf_text){"", 0};
    if (stream != 0 && stream != state->stream)
        return true;
    if (type == WINDOW_UPDATE && size == 4) {
        int64_t *window = stream ? &state->stream_window : &state->connection_window;
        return (*window += get(payload, 4) & INT32_MAX) <= INT32_MAX;
    }
    if (stream == 0 && type == SETTINGS && !(flags & ACK))
        return apply_settings(keeper, payload, size);
    if (stream == 0 && type == PING && !(flags & ACK))
        return send_frame(keeper, PING, ACK, 0, payload, size);
    if (stream == 0 || !state->body_open || (type != DATA && type != HEADERS))
        return type != RST_STREAM;

    state->body_open = !(flags & END_STREAM);
    if (type == HEADERS)
        return true;
    size_t lead = flags & PADDED ? 1 : 0, padding = lead && size ? payload[0] : 0;
    if (lead + padding > size)
        return false;
    *data = (struct hf_text){(const char *)payload + lead, size - lead - padding};
    return give_credit(keeper, size);
}

static ssize_t pass_on(const struct hf_http2_keeper *keeper, char *buffer, struct hf_text data)
{
    bool chunked = !keeper->state.body_sized;
    size_t size = chunked ? (size_t)sprintf(buffer, "%zx\r\n", data.len) : 0;
    memcpy(buffer + size, data.data, data.len);
    size += data.len;
    return (ssize_t)(size + (chunked ? (size_t)sprintf(buffer + size, "\r\n") : 0));
}

/* The pump's buffer takes any frame. After the body this keeps answering the client's frames. */
static ssize_t read_body(void *context, void *buffer, size_t size)
{
    struct hf_http2_keeper *keeper = context;
    struct hf_text data = take(&keeper->state.body, size - CHUNK_FRAMING);
    if (!give_credit(keeper, data.len))
        return 0;
    while (data.len == 0) {
        if (!keeper->state.body_open && keeper->owes_last_chunk) {
            keeper->owes_last_chunk = false;
            break;
        }
        ssize_t got = read_frame(keeper);
        if (got <= 0)
            return got;
        if (!handle_frame(keeper, &data))
            return 0;
    }
    return pass_on(keeper, buffer, data);
}

/* A string of HPACK, without Huffman coding. */
static bool add_string(struct hf_http2_keeper *keeper, struct hf_text string)
{
    enum { PREFIX_MAX = 127, INTEGER_MAX = 4 };
    size_t length = string.len;
    if (keeper->block_size + INTEGER_MAX + length >= sizeof keeper->block)
        return false;
    if (length >= PREFIX_MAX) {
        keeper->block[keeper->block_size++] = PREFIX_MAX;
        for (length -= PREFIX_MAX; length >= 128; length /= 128)
            keeper->block[keeper->block_size++] = (unsigned char)(length % 128 + 128);
    }
    keeper->block[keeper->block_size++] = (unsigned char)length;
    memcpy(keeper->block + keeper->block_size, string.data, string.len);
    keeper->block_size += string.len;
    return true;
}

/* As a literal that stays out of the client's table, whose contents only the server knew. */
static bool add_header(void *context, struct hf_text name, struct hf_text value)
{
    struct hf_http2_keeper *keeper = context;
    keeper->block[keeper->block_size++] = 0;
    return add_string(keeper, name) && add_string(keeper, value);
}

static bool add_status(void *context, const char digits[3])
{
    enum { TABLE_SIZE_ZERO = 0x20 };
    struct hf_http2_keeper *keeper = context;
    /* A client that has shrunk its table may insist on hearing a size. This one always fits. */
    keeper->block[keeper->block_size++] = TABLE_SIZE_ZERO;
    return add_header(keeper, (struct hf_text){":status", 7}, (struct hf_text){digits, 3});
}

static bool send_head(void *context)
{
    struct hf_http2_keeper *keeper = context;
    keeper->answering = true;
    return send_frame(keeper, HEADERS, END_HEADERS, keeper->state.stream, keeper->block, keeper->block_size);
}

/* The answer has begun, so any more of the request's body is dropped. */
static bool await_window(struct hf_http2_keeper *keeper)
{
    while (keeper->state.connection_window <= 0 || keeper->state.stream_window <= 0) {
        struct hf_text dropped;
        ssize_t got = read_frame(keeper);
        if (got > 0 ? !handle_frame(keeper, &dropped) : got == 0 || errno != EAGAIN || !hf_await_client(keeper->fd, POLLIN))
            return false;
    }
    return true;
}

static bool send_body(void *context, struct hf_text bytes)
{
    struct hf_http2_keeper *keeper = context;
    struct hf_http2 *state = &keeper->state;
    while (bytes.len) {
        if (!await_window(keeper))
            return false;
        int64_t window = state->connection_window < state->stream_window ? state->connection_window : state->stream_window;
        struct hf_text part = take(&bytes, window < HF_FRAME_MAX ? (size_t)window : HF_FRAME_MAX);
        state->connection_window -= (int64_t)part.len;
        state->stream_window -= (int64_t)part.len;
        if (!send_frame(keeper, DATA, 0, state->stream, part.data, part.len))
            return false;
    }
    return true;
}

static bool write_answer(void *context, const void *buffer, size_t size)
{
    struct hf_http2_keeper *keeper = context;
    struct hf_answer_sink sink = {add_status, add_header, send_head, send_body, keeper};
    bool written = hf_answer_feed(&keeper->answer, &sink, (struct hf_text){buffer, size});
    keeper->answering &= written;
    return written;
}

/* With no whole answer the connection just ends, as it does when a worker dies. */
static void finish(void *context)
{
    struct hf_http2_keeper *keeper = context;
    unsigned char farewell[8] = {0};
    put(farewell, 4, keeper->state.stream);
    if (keeper->answering && send_frame(keeper, DATA, END_STREAM, keeper->state.stream, "", 0))
        send_frame(keeper, GOAWAY, 0, 0, farewell, sizeof farewell);
    keeper->transport.close(keeper->transport.data);
}

static bool needs_chunks(const struct hf_http2 *state)
{
    return !state->body_sized && (state->body_open || state->body.len);
}

struct hf_stream hf_http2_stream(struct hf_http2_keeper *keeper)
{
    keeper->owes_last_chunk = needs_chunks(&keeper->state);
    return (struct hf_stream){read_body, write_answer, finish, keeper};
}

char *hf_http2_head(const struct hf_http2 *state, struct hf_text head)
{
    const char *line_end = memchr(head.data, '\r', head.len);
    const char *version = line_end ? memrchr(head.data, ' ', (size_t)(line_end - head.data)) : NULL;
    char *converted;
    if (!version || head.data + head.len - line_end < 4
        || asprintf(&converted, "%.*s HTTP/1.1%.*s%sConnection: close\r\n\r\n", (int)(version - head.data), head.data,
                    (int)(head.data + head.len - 2 - line_end), line_end,
                    needs_chunks(state) ? "Transfer-Encoding: chunked\r\n" : "") < 0)
        return NULL;
    return converted;
}
