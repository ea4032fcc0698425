/* A fuzz target. libFuzzer drives it under `make fuzz`, and mutate.c under `make test`. */
#ifndef HF_FUZZ_H
#define HF_FUZZ_H

#include "check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A valid input to start from. */
extern const struct hf_text fuzz_seed;

#define FUZZ_SEED(literal) const struct hf_text fuzz_seed = {literal, sizeof literal - 1}

#endif
