/* A damaged handle gives a whole key or none. */
#include "fuzz.h"
#include "provider/provider.h"

FUZZ_SEED("\1iiiiiiiiiiiiiiiiiiiiiiiiiiiiiiiittttttttttttttttttttttttttttttttssssssssssssssssssssssssssssssss"
          "\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00pppppppppppppppppppppppppppppppp");

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct hk_key *key = hk_key_parse(NULL, data, size);
    if (key)
        CHECK(data[0] == HK_VERSION && memcmp(&key->handle, data, sizeof key->handle) == 0 && key->public);
    else
        CHECK(size != fuzz_seed.len || memcmp(data, fuzz_seed.data, size) != 0);
    hk_key_free(key);
    return 0;
}
