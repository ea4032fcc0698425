/* What the library's audit build has beyond the production one. It is linked into that library. */
#include "redactor.h"

#include "maps.h"
#include "shadow.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* It keeps no state, since a rewind would change that under it. */
bool hf_audit_applies(const char *rule)
{
    char path[128] = AUDIT_DIR "/without-";
    int error = errno;
    bool applies = access(strcat(path, rule), F_OK) != 0;
    errno = error;
    return applies;
}

struct walk {
    bool (*visit)(const struct hf_mapping *mapping, void *context);
    void *context;
};

static bool visit_program_memory(const struct hf_mapping *mapping, void *context)
{
    const struct walk *walk = context;
    return !is_program_memory(mapping->range.start) || walk->visit(mapping, walk->context);
}

/* hf_maps_walk() for snapshot.c, which must not copy the terabytes that hold the labels. */
bool hf_audit_maps_walk(bool (*visit)(const struct hf_mapping *mapping, void *context), void *context)
{
    return hf_maps_walk(visit_program_memory, &(struct walk){visit, context});
}

/* memcmp() for rewind.c: a page that a client rewrote with the same bytes is copied back, for its labels. */
int hf_audit_compare(const void *one, const void *other, size_t size)
{
    return memcmp(one, other, size) || hf_audit_labels_differ(one, other, size);
}
