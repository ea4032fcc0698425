/* Honeytokens: credentials that exist only in decoys, so that whoever sends one has been in one. */
#include "recent.h"
#include "report.h"

#include <openssl/evp.h>
#include <string.h>
#include <strings.h>

enum { BASIC_MAX = 512 };

bool hf_watches_tokens(void)
{
    return hf_token_mark();
}

static bool copy_token(const char *mark, struct hf_text text, char token[HF_TOKEN_SIZE])
{
    const char *found = text.len >= HF_TOKEN_SIZE ? memmem(text.data, text.len, mark, HF_TOKEN_MARK_SIZE) : NULL;
    if (!found || text.data + text.len - found < HF_TOKEN_SIZE)
        return false;
    memcpy(token, found, HF_TOKEN_SIZE);
    return true;
}

bool hf_find_token(struct hf_text text, char token[HF_TOKEN_SIZE])
{
    static const char scheme[] = "Basic ";
    const char *mark = text.len >= HF_TOKEN_SIZE ? hf_token_mark() : NULL;
    if (!mark)
        return false;
    if (text.len > BASIC_MAX || strncasecmp(text.data, scheme, sizeof scheme - 1) != 0)
        return copy_token(mark, text, token);

    unsigned char decoded[BASIC_MAX];
    int size = EVP_DecodeBlock(decoded, (const unsigned char *)text.data + sizeof scheme - 1, (int)(text.len - sizeof scheme + 1));
    bool found = size > 0 && copy_token(mark, (struct hf_text){(char *)decoded, (size_t)size}, token);
    explicit_bzero(decoded, sizeof decoded);
    return found;
}

void hf_report_token(struct hf_request *request, const char token[HF_TOKEN_SIZE])
{
    char bytes[12 * 1024];
    struct hf_message description = HF_MESSAGE_IN(bytes);
    request->cve = "";
    hf_describe(&description, HF_REFUSAL, request);
    hf_put(&description, HF_TOKEN, token, HF_TOKEN_SIZE);
    hf_refusals_add(hf_refusals_open(), &description, (struct hf_text){"honeytoken", strlen("honeytoken")});
}
