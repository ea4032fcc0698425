/* Tests that the honey-patches of more than one server share. */
#include <honeyfarm.h>
#include <string.h>
#include <strings.h>

/* The number of dots in a segment made of nothing else, plain or encoded. */
static size_t count_dots(const char *segment, size_t size)
{
    size_t dots = 0;
    for (size_t at = 0; at < size; dots++) {
        if (segment[at] == '.')
            at++;
        else if (size - at >= 3 && strncasecmp(segment + at, "%2e", 3) == 0)
            at += 3;
        else
            return 0;
    }
    return dots;
}

const char *hf_find_climb(struct hf_text path, bool must_be_encoded)
{
    const char *first = NULL, *query = memchr(path.data, '?', path.len);
    const char *end = query ? query : path.data + path.len;
    bool counts = !must_be_encoded;
    long depth = 0;
    for (const char *segment = path.data, *slash; segment < end; segment = slash + (slash < end)) {
        slash = memchr(segment, '/', (size_t)(end - segment));
        slash = slash ? slash : end;
        size_t size = (size_t)(slash - segment), dots = count_dots(segment, size);
        if (dots == 2) {
            first = first ? first : segment;
            counts |= size > 2;
            if (--depth < 0 && counts)
                return first;
        } else if (size && dots != 1) {
            depth++;
        }
    }
    return NULL;
}

bool hf_names_a_host(const char *value)
{
    size_t name = strspn(value, "[]:.-0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return !strchr(value, ' ') && strcspn(value, ".:") < name;
}
