#include "fuzz.h"
#include "wire.h"

FUZZ_SEED("\1\1\2\3\0\0\0one\20\10\0\0\0\62\0\0\0\0\0\0\0\2\0\0\0\0");

/* Every field that is found lies inside the message, and survives being written again. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct hf_message message = {.bytes = (char *)(uintptr_t)data, .size = size};
    struct hf_message copy = {.bytes = malloc(size + 2), .capacity = size + 2};
    struct hf_text value;
    CHECK(hf_kind_of(&message) == 0 || hf_kind_of(&message) == data[1]);
    hf_get_number(&message, HF_WAIT_MS);
    for (size_t cursor = 0; hf_next(&message, &cursor, HF_CVE, &value);) {
        CHECK(value.data >= message.bytes && value.data + value.len <= message.bytes + size);
        hf_begin(&copy, HF_POLICY);
        hf_put(&copy, HF_CVE, value.data, value.len);
        struct hf_text again = hf_get(&copy, HF_CVE);
        CHECK(hf_kind_of(&copy) == HF_POLICY && again.len == value.len && memcmp(again.data, value.data, value.len) == 0);
    }
    free(copy.bytes);
    return 0;
}
