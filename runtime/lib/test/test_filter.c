#include "check.h"
#include "filter.h"
#include "paths.h"
#include "wire.h"

#include <honeyfarm_filter.h>
#include <hs/hs.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <unistd.h>

static struct sockaddr_in address = {.sin_family = AF_INET};
static struct hf_request request = {.client = {(struct sockaddr *)&address, (struct sockaddr *)&address, {"", 0}}};

static struct hf_text text_of(const char *string)
{
    return (struct hf_text){string, strlen(string)};
}

static char databases[HF_MESSAGE_MAX / 2];
static uint32_t databases_size;

static struct hf_extent compile(unsigned mode, const char *const *patterns, unsigned count)
{
    static const unsigned ids[] = {0, 1, 2}, flags[] = {HS_FLAG_SINGLEMATCH, HS_FLAG_SINGLEMATCH, HS_FLAG_SINGLEMATCH};
    hs_database_t *database;
    hs_compile_error_t *error;
    char *bytes;
    size_t size;
    CHECK(hs_compile_multi(patterns, flags, ids, count, mode, NULL, &database, &error) == HS_SUCCESS);
    CHECK(hs_serialize_database(database, &bytes, &size) == HS_SUCCESS);
    memcpy(databases + databases_size, bytes, size);
    free(bytes);
    hs_free_database(database);
    databases_size += (uint32_t)size;
    return (struct hf_extent){databases_size - (uint32_t)size, (uint32_t)size};
}

static void install(const struct hf_signature *signatures, unsigned count, size_t cut)
{
    static char bytes[HF_MESSAGE_MAX];
    struct hf_message message = HF_MESSAGE_IN(bytes);
    struct hf_extent keys = compile(HS_MODE_BLOCK, (const char *[]){"/a", "/a", ":method"}, count);
    struct hf_extent body_keys = compile(HS_MODE_BLOCK, (const char *[]){"mark", "end"}, 2);
    hf_begin(&message, HF_SIEVE);
    hf_put_string(&message, HF_FIELDS, ":path\nX\nlarge\n");
    hf_put(&message, HF_BODY_KEYS, databases + body_keys.start, body_keys.size);
    hf_put(&message, HF_SIGNATURES, signatures, count * sizeof *signatures);
    hf_put(&message, HF_KEYS, databases + keys.start, keys.size);
    hf_put(&message, HF_DATABASES, databases, databases_size = keys.start);
    write_file("filter.new", bytes, message.size - cut);
    CHECK(rename("filter.new", HF_FILTER_FILE) == 0);
    usleep(50000);
}

/* The body comes in two pieces, and the header x after so many large ones. */
static enum hf_verdict ask(const char *url, const char *x, const char *body, size_t split, int large_headers)
{
    static char large[8000];
    struct hf_inspection *inspection;
    CHECK(hf_inspects());
    request.url = text_of(url);
    hf_inspect_begin(&request);
    while (large_headers--)
        hf_inspect_header(TEXT("large"), (struct hf_text){memset(large, 'l', sizeof large), sizeof large});
    hf_inspect_header(TEXT("x"), text_of(x));
    enum hf_verdict verdict = hf_inspect_head(&request, *body, &inspection);
    if (!inspection)
        return verdict;
    hf_inspect_body(inspection, &request, (struct hf_text){body, split}, false);
    verdict = hf_inspect_body(inspection, &request, text_of(body + split), true);
    hf_inspect_end(inspection, 200);
    return verdict;
}

int main(void)
{
    const char *head[] = {"\\n:path: /a\\n", "\\nx: bad"}, *marked = "marked", *end = "end\\z";
    struct hf_signature signatures[] = {
        {"head", INT64_MAX, 1, 2, 0, compile(HS_MODE_BLOCK, head, 2), {0, 0}},
        {"both", INT64_MAX, 1, 1, 0, compile(HS_MODE_BLOCK, head, 1), compile(HS_MODE_STREAM, &marked, 1)},
        {"body", INT64_MAX, 1, 0, 1, {0, 0}, compile(HS_MODE_STREAM, &end, 1)},
    };
    struct stat refusals;
    write_file(HF_REFUSALS_FILE, "", 0);
    install(signatures, 3, 0);
    CHECK(ask("/a?query", "bad", "", 0, 0) == HF_BLOCK && ask("/a", "bad", "", 0, 30) == HF_BLOCK);
    CHECK(ask("/b", "bad", "", 0, 0) == HF_PASS && ask("/a", "good", "", 0, 0) == HF_PASS);
    for (size_t split = 0; split <= strlen("a marked body"); split++)
        CHECK(ask("/a", "", "a marked body", split, 0) == HF_BLOCK && ask("/b", "", "a marked body", split, 0) == HF_PASS);
    CHECK(ask("/b", "", "the end", 5, 0) == HF_BLOCK && ask("/b", "", "the end?", 7, 0) == HF_PASS);

    signatures[0].blocks = 0;
    signatures[1].expires = 1;
    install(signatures, 2, 0);
    write_file(HF_REFUSALS_FILE, "", 0);
    CHECK(ask("/a", "", "marked", 0, 0) == HF_PASS && stat(HF_REFUSALS_FILE, &refusals) == 0 && refusals.st_size == 0);
    CHECK(ask("/a", "bad", "", 0, 0) == HF_PASS && stat(HF_REFUSALS_FILE, &refusals) == 0 && refusals.st_size > 0);

    install(signatures, 3, 1);
    CHECK(!hf_inspects());
    signatures[2].body.start++;
    install(signatures, 3, 0);
    CHECK(ask("/b", "", "the end", 5, 0) == HF_PASS);
    install(signatures, 2, 0);
    CHECK(hf_inspects() && unlink(HF_FILTER_FILE) == 0 && usleep(50000) == 0 && !hf_inspects());
}
