/* Runs a fuzz target's properties on its seed and on a fixed series of damaged copies. With an argument, prints the seed. */
#include "fuzz.h"

int main(int argc, char **argv)
{
    enum { ROUNDS = 5000 };
    (void)argv;
    if (argc > 1)
        return fwrite(fuzz_seed.data, 1, fuzz_seed.len, stdout) != fuzz_seed.len;

    srandom(1);
    for (int round = 0; round < ROUNDS; round++) {
        size_t size = round % 4 == 3 ? 1 + (size_t)random() % fuzz_seed.len : fuzz_seed.len;
        uint8_t *input = memcpy(malloc(size), fuzz_seed.data, size);
        for (int damage = round % 5; damage > 0; damage--) {
            size_t at = (size_t)random() % size;
            input[at] = random() % 2 ? (uint8_t)random() : input[(size_t)random() % size];
        }
        LLVMFuzzerTestOneInput(input, size);
        free(input);
    }
}
