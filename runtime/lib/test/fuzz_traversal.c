#include "fuzz.h"

FUZZ_SEED("/icons/./.%2e//../%2E%2e/etc/passwd?/../..");

/* A climb is found only at a segment of the path, and an encoded one is also a climb. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct hf_text url = {(const char *)data, size};
    const char *any = hf_find_climb(url, false), *encoded = hf_find_climb(url, true);
    CHECK(!encoded || (encoded == any && memchr(data, '%', size)));
    CHECK(!any || ((any == url.data || any[-1] == '/') && strchr(".%", *any) && !memchr(data, '?', (size_t)(any - url.data))));
    if (size == fuzz_seed.len && memcmp(data, fuzz_seed.data, size) == 0)
        CHECK(encoded == url.data + strlen("/icons/./"));
    return 0;
}
