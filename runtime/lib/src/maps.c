#include "maps.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static enum hf_backing backing_of(const char *name)
{
    if (strcmp(name, "[heap]") == 0)
        return HF_HEAP;
    if (strcmp(name, "[stack]") == 0)
        return HF_STACK;
    if (*name == '\0' || strncmp(name, "[anon:", 6) == 0)
        return HF_ANONYMOUS;
    return *name == '[' ? HF_KERNEL : HF_FILE;
}

bool hf_maps_parse(const char *line, struct hf_mapping *mapping)
{
    char flags[5];
    int name = 0;
    struct hf_range *range = &mapping->range;
    if (sscanf(line, "%" SCNxPTR "-%" SCNxPTR " %4s %*x %*x:%*x %*u %n", &range->start, &range->end, flags, &name) != 3
        || name == 0 || strlen(flags) != 4 || range->start >= range->end)
        return false;
    mapping->protection = (flags[0] == 'r' ? PROT_READ : 0) | (flags[1] == 'w' ? PROT_WRITE : 0)
        | (flags[2] == 'x' ? PROT_EXEC : 0);
    mapping->backing = flags[3] == 'p' ? backing_of(line + name) : HF_SHARED;
    return true;
}

bool hf_maps_walk(bool (*visit)(const struct hf_mapping *mapping, void *context), void *context)
{
    char text[4 * HF_PAGE];
    size_t held = 0;
    ssize_t got = -1;
    bool fine = true;

    int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    while (fine && (got = read(fd, text + held, sizeof text - held)) > 0) {
        char *line = text, *end = text + held + got, *newline;
        for (; fine && (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
            struct hf_mapping mapping;
            *newline = '\0';
            fine = hf_maps_parse(line, &mapping) && visit(&mapping, context);
        }
        held = (size_t)(end - line);
        memmove(text, line, held);
    }
    close(fd);
    return fine && got == 0 && held == 0;
}
