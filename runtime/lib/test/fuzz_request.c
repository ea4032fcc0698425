/* What a worker does with the bytes of every ordinary request. */
#include "fuzz.h"
#include "paths.h"
#include "witness.h"

#include <honeyfarm_filter.h>
#include <netinet/in.h>

#define MARK "Zq81xK"

FUZZ_SEED("Basic YTpacTgxeEswMTIzNDU2Nzg5YWJjZGVmZ2g=");

static void install(const char *path, enum hf_kind kind)
{
    char bytes[64];
    struct hf_message message = HF_MESSAGE_IN(bytes);
    hf_begin(&message, kind);
    hf_put_string(&message, HF_TOKEN_MARK, MARK);
    write_file(path, bytes, message.size);
}

/* It is the URL, a header that comes many times, and each piece of the body. */
static void check_remembered(struct hf_text text)
{
    struct sockaddr_in address = {.sin_family = AF_INET};
    struct hf_request request = {.client = {(struct sockaddr *)&address, (struct sockaddr *)&address, {"", 0}}, .url = text};
    struct hf_inspection *inspection;
    size_t repeats = text.len % 64, body = repeats * text.len;
    CHECK(hf_inspects());
    hf_inspect_begin(&request);
    for (size_t i = 0; i < repeats; i++)
        hf_inspect_header(TEXT("x"), text);
    CHECK(hf_inspect_head(&request, true, &inspection) == HF_PASS && inspection);
    for (size_t i = 0; i < repeats; i++)
        CHECK(hf_inspect_body(inspection, &request, text, false) == HF_PASS);
    const struct hf_seen *seen = hf_witness_latest(hf_witness_own(), 0);
    CHECK(seen->head_size <= HF_SEEN_HEAD_MAX && seen->body_size == (body < HF_SEEN_BODY_MAX ? body : HF_SEEN_BODY_MAX));
    hf_inspect_end(inspection, 404);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool ready;
    if (!ready) {
        install(HF_POLICY_FILE, HF_POLICY);
        install(HF_FILTER_FILE, HF_SIEVE);
        ready = true;
    }
    struct hf_text text = {(const char *)data, size};
    char token[HF_TOKEN_SIZE], *string = strndup(text.data, size);
    bool found = hf_find_token(text, token);
    CHECK(!found || memcmp(token, MARK, strlen(MARK)) == 0);
    CHECK(found || size != fuzz_seed.len || memcmp(data, fuzz_seed.data, size) != 0);
    CHECK(!hf_names_a_host(string) || strpbrk(string, ".:"));
    free(string);
    check_remembered(text);
    return 0;
}
