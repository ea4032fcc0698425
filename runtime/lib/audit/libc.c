/* Functions that write to memory, and that DataFlowSanitizer's own runtime does not wrap. */
#include "shadow.h"

#include <arpa/inet.h>
#include <openssl/crypto.h>
#include <printf.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void explicit_bzero(void *bytes, size_t size)
{
    memset(bytes, 0, size);
    set_labels(bytes, size, 0);
}

void OPENSSL_cleanse(void *bytes, size_t size)
{
    explicit_bzero(bytes, size);
}

void arc4random_buf(void *bytes, size_t size)
{
    NEXT(arc4random_buf)(bytes, size);
    set_labels(bytes, size, 0);
}

void *mempcpy(void *to, const void *from, size_t size)
{
    memcpy(labels_of(to), labels_of(from), size);
    return (char *)memcpy(to, from, size) + size;
}

void *memccpy(void *to, const void *from, int last, size_t size)
{
    const char *found = memchr(from, last, size);
    void *end = mempcpy(to, from, found ? (size_t)(found - (const char *)from) + 1 : size);
    return found ? end : NULL;
}

char *stpcpy(char *to, const char *from)
{
    return (char *)mempcpy(to, from, strlen(from) + 1) - 1;
}

char *strndup(const char *text, size_t limit)
{
    size_t size = strnlen(text, limit);
    char *copy = malloc(size + 1);
    if (copy)
        explicit_bzero(mempcpy(copy, text, size), 1);
    return copy;
}

/* Strings keep their labels. Other arguments have none here. */
int asprintf(char **text, const char *format, ...)
{
    enum { ARGUMENTS_MAX = 64 };
    int types[ARGUMENTS_MAX];
    va_list list;
    va_start(list, format);
    int size = vasprintf(text, format, list);
    va_end(list);
    if (size < 0)
        return size;
    set_labels(*text, (size_t)size + 1, 0);

    size_t count = parse_printf_format(format, ARGUMENTS_MAX, types), limit = SIZE_MAX;
    va_start(list, format);
    for (size_t i = 0; i < count && i < ARGUMENTS_MAX; i++) {
        if ((types[i] & ~PA_FLAG_MASK) == PA_DOUBLE) {
            (void)va_arg(list, double);
            continue;
        }
        const char *word = va_arg(list, const char *);
        size_t length = types[i] == PA_STRING && word ? strnlen(word, limit) : 0;
        const char *printed = length ? memmem(*text, (size_t)size, word, length) : NULL;
        if (printed)
            memcpy(labels_of(printed), labels_of(word), length);
        limit = types[i] == PA_INT && strstr(format, ".*s") ? (unsigned)(uintptr_t)word : SIZE_MAX;
    }
    va_end(list);
    return size;
}

const char *inet_ntop(int family, const void *address, char *text, socklen_t size)
{
    const char *made = NEXT(inet_ntop)(family, address, text, size);
    if (made)
        set_labels(text, strlen(text) + 1, *labels_of(address));
    return made;
}

/* An instrumented function's symbol has a suffix. */
void *__dfsw_dlsym(void *object, const char *name, label, label, label *result)
{
    char instrumented[256];
    snprintf(instrumented, sizeof instrumented, "%s.dfsan", name);
    void *found = dlsym(object, instrumented);
    *result = 0;
    return found ? found : dlsym(object, name);
}
