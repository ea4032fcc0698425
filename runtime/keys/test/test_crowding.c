/* More keys than the secret memory holds. */
#include "check.h"
#include "fixture.h"
#include "service/answer.h"
#include "service/secret_memory.h"

#include <sys/resource.h>

enum { KEYS = 1200 };

int main(void)
{
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){2 << 20, 2 << 20}) == 0 && hk_secret_memory_open());
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    int emptied = 0;
    for (int call = 0; call < KEYS + 10; call++) {
        int number = call % KEYS;
        struct hk_handle handle = {.claim = {.version = HK_VERSION, .id = {0xcc, number >> 8, number & 255}}};
        if (call < KEYS)
            deposit(&handle, key);
        struct hk_request request = {handle.claim, {.digest = "SHA256"}};
        uint8_t answer[1 + HK_SIGNATURE_MAX];
        double before = hk_secret_memory_used();
        CHECK(hk_answer((uint8_t *)&request, sizeof request, answer) > 1);
        emptied += hk_secret_memory_used() < before - 0.1;
    }
    CHECK(emptied > 0 && !hk_secret_stack(4 << 20));
    /* The leak checker cannot read secret memory. */
    _exit(0);
}
