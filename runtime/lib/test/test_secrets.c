#include "check.h"
#include "paths.h"
#include "secrets.h"

#include <regex.h>

static bool load(struct hf_text list)
{
    write_file(HF_SECRETS_FILE, list.data, list.len);
    return hf_secrets_load();
}

static bool becomes(const char *original, const char *pattern)
{
    regex_t expected;
    char *copy = strdup(original);
    hf_secrets_replace(original, copy, strlen(original));
    CHECK(regcomp(&expected, pattern, REG_EXTENDED | REG_NOSUB) == 0);
    bool matches = regexec(&expected, copy, 0, NULL, 0) == 0 && strcmp(copy, original) != 0;
    regfree(&expected);
    free(copy);
    return matches;
}

int main(void)
{
    remove(HF_SECRETS_FILE);
    CHECK(hf_secrets_load());
    CHECK(!load(TEXT("short\0")));
    CHECK(!load(TEXT("no final nul")));

    CHECK(load(TEXT("db://Admin:hunter22!@host\0deadbeef01234567\0overlapping-left\0ping-left-and-right\0")));
    CHECK(becomes("x=db://Admin:hunter22!@host;", "^x=[a-z]{2}://[A-Z][a-z]{4}:[a-z]{6}[0-9]{2}[[:punct:]]@[a-z]{4};$"));
    CHECK(becomes("deadbeef01234567", "^[a-f]{8}[0-9]{8}$"));

    char both[] = "overlapping-left-and-right", copy[sizeof both];
    hf_secrets_replace(both, strcpy(copy, both), strlen(both));
    CHECK(!strstr(copy, "overlap") && !strstr(copy, "right"));

    /* An older value stays secret, and one that is cut off by the end is no match. */
    CHECK(load(TEXT("")));
    CHECK(becomes("deadbeef01234567", "."));
    CHECK(!becomes("deadbeef0123456", "."));

    hf_secret("\0\0\0\0\0\0\0\0", 8);
    hf_secret("\1\2\3\4\5\6\7\10", 8);
    char zeros[16] = {0}, key[] = "\1\2\3\4\5\6\7\10", out[16] = {0};
    hf_secrets_replace(zeros, out, sizeof zeros);
    CHECK(memcmp(out, zeros, sizeof zeros) == 0);
    hf_secrets_replace(key, memcpy(out, key, 8), 8);
    CHECK(memcmp(out, key, 8) != 0);
}
