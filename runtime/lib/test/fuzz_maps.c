#include "fuzz.h"
#include "maps.h"

FUZZ_SEED("7f3a1c000000-7f3a1c021000 rw-p 00001000 fe:01 131 /usr/lib/a b.so (deleted)");

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct hf_mapping mapping;
    char *line = strndup((const char *)data, size);
    if (hf_maps_parse(line, &mapping))
        CHECK(mapping.range.start < mapping.range.end && (mapping.backing == HF_SHARED || strchr(line, 'p')));
    free(line);
    return 0;
}
