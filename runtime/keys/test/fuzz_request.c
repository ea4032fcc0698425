/* Whatever a caller sends, only the right claim gets a signature. */
#include "fixture.h"
#include "fuzz.h"
#include "service/answer.h"

FUZZ_SEED("\1iiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiitttttttttttttttttttttttttttttttt"
          "\0SHA256\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0message");

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static EVP_PKEY *key;
    if (!key) {
        struct hk_handle handle = {0};
        memcpy(&handle.claim, fuzz_seed.data, sizeof handle.claim);
        deposit(&handle, key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256"));
    }
    uint8_t answer[1 + HK_SIGNATURE_MAX];
    size_t answered = hk_answer(data, size, answer);
    bool complete = size >= sizeof(struct hk_request);
    CHECK((answer[0] == HK_SIGNED) == (answered > 1));
    if (!complete || memcmp(data, fuzz_seed.data, sizeof(struct hk_claim)) != 0)
        CHECK(answer[0] == HK_MALFORMED || answer[0] == HK_DENIED);
    else if (memcmp(data, fuzz_seed.data, sizeof(struct hk_request)) == 0 && size < HK_MESSAGE_MAX)
        CHECK(answer[0] == HK_SIGNED);
    return 0;
}
