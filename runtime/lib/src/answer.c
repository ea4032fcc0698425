#include "answer.h"

#include <stdlib.h>
#include <string.h>

static bool take_status(struct hf_answer *answer, const struct hf_answer_sink *sink, const char *line)
{
    const char *digits = strchr(line, ' ');
    if (strncmp(line, "HTTP/1.", 7) != 0 || !digits || strspn(++digits, "0123456789") != 3 || *digits == '0')
        return false;
    answer->state = *digits == '1' ? HF_INTERIM_HEADERS : HF_HEADERS;
    return *digits == '1' || sink->status(sink->context, digits);
}

static bool is_about_the_connection(const char *name)
{
    static const char *const names[] = {"connection", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool take_header(struct hf_answer *answer, const struct hf_answer_sink *sink, char *line)
{
    size_t name_size = strspn(line, "!#$%&'*+-.^_`|~0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (name_size == 0 || line[name_size] != ':')
        return false;
    line[name_size] = '\0';
    for (char *at = line; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';

    const char *value = line + name_size + 1;
    value += strspn(value, " \t");
    size_t size = strlen(value);
    while (size && (value[size - 1] == ' ' || value[size - 1] == '\t'))
        size--;
    answer->chunked |= strcmp(line, "transfer-encoding") == 0;
    return is_about_the_connection(line)
        || sink->header(sink->context, (struct hf_text){line, name_size}, (struct hf_text){value, size});
}

static bool take_chunk_size(struct hf_answer *answer, const char *line)
{
    size_t digits = strspn(line, "0123456789abcdefABCDEF");
    if (digits == 0 || digits > 15)
        return false;
    answer->chunk_left = strtoull(line, NULL, 16);
    answer->state = answer->chunk_left ? HF_CHUNK : HF_TRAILERS;
    return true;
}

static bool take_line(struct hf_answer *answer, const struct hf_answer_sink *sink)
{
    char *line = answer->line;
    size_t size = answer->line_size;
    answer->line_size = 0;
    if (size && line[size - 1] == '\r')
        size--;
    line[size] = '\0';
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)line[i] < ' ' && line[i] != '\t')
            return false;

    switch (answer->state) {
    case HF_STATUS_LINE:
        return take_status(answer, sink, line);
    case HF_INTERIM_HEADERS:
        answer->state = size ? HF_INTERIM_HEADERS : HF_STATUS_LINE;
        return true;
    case HF_HEADERS:
        if (size)
            return take_header(answer, sink, line);
        answer->state = answer->chunked ? HF_CHUNK_SIZE : HF_BODY;
        return sink->head_end(sink->context);
    case HF_CHUNK_SIZE:
        return take_chunk_size(answer, line);
    case HF_CHUNK_END:
        answer->state = HF_CHUNK_SIZE;
        return size == 0;
    default:
        return true;
    }
}

bool hf_answer_feed(struct hf_answer *answer, const struct hf_answer_sink *sink, struct hf_text bytes)
{
    while (bytes.len) {
        size_t used = 1;
        if (answer->state == HF_BODY)
            return sink->body(sink->context, bytes);
        if (answer->state == HF_CHUNK) {
            used = bytes.len < answer->chunk_left ? bytes.len : answer->chunk_left;
            if (!sink->body(sink->context, (struct hf_text){bytes.data, used}))
                return false;
            if ((answer->chunk_left -= used) == 0)
                answer->state = HF_CHUNK_END;
        } else if (*bytes.data == '\n') {
            if (!take_line(answer, sink))
                return false;
        } else if (answer->line_size + 1 < sizeof answer->line) {
            answer->line[answer->line_size++] = *bytes.data;
        } else {
            return false;
        }
        bytes.data += used;
        bytes.len -= used;
    }
    return true;
}
