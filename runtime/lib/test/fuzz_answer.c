#include "answer.h"
#include "fuzz.h"

FUZZ_SEED("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nServer:  x \r\nTransfer-Encoding: chunked\r\n\r\n"
          "3;a=b\r\nabc\r\nA\r\n0123456789\r\n0\r\nTrailer: 1\r\n\r\n");

static bool status(void *log, const char digits[3])
{
    return fprintf(log, "<%.3s>", digits) > 0;
}

static bool header(void *log, struct hf_text name, struct hf_text value)
{
    CHECK(name.len && !memchr(name.data, ':', name.len) && !is(name, "connection"));
    CHECK(!memchr(value.data, '\r', value.len) && !memchr(value.data, '\n', value.len) && !memchr(value.data, 0, value.len));
    return fprintf(log, "<%.*s=%.*s>", (int)name.len, name.data, (int)value.len, value.data) > 0;
}

static bool head_end(void *log)
{
    return fputc('|', log) != EOF;
}

static bool body(void *log, struct hf_text bytes)
{
    return fwrite(bytes.data, 1, bytes.len, log) == bytes.len;
}

static struct hf_text transcript(const uint8_t *data, size_t size, size_t piece)
{
    static struct hf_answer answer;
    char *text;
    size_t length;
    FILE *log = open_memstream(&text, &length);
    struct hf_answer_sink sink = {status, header, head_end, body, log};
    bool fine = true;
    memset(&answer, 0, sizeof answer);
    for (size_t at = 0; fine && at < size; at += piece)
        fine = hf_answer_feed(&answer, &sink, (struct hf_text){(const char *)data + at, size - at < piece ? size - at : piece});
    fputc(fine ? '.' : '!', log);
    fclose(log);
    return (struct hf_text){text, length};
}

/* How the bytes are cut into reads makes no difference. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct hf_text whole = transcript(data, size, size + 1), bytewise = transcript(data, size, 1);
    CHECK(whole.len == bytewise.len && memcmp(whole.data, bytewise.data, whole.len) == 0);
    if (size == fuzz_seed.len && memcmp(data, fuzz_seed.data, size) == 0)
        CHECK(is(whole, "<200><server=x>|abc0123456789."));
    free((void *)(uintptr_t)whole.data);
    free((void *)(uintptr_t)bytewise.data);
    return 0;
}
