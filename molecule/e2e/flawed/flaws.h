/*
 * Bugs that no honey-patch knows, below the path FLAWED_PREFIX. They are for tests alone. Each only faults:
 * none reaches memory that is in use, and no byte of a request can be executed.
 */
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

#define FLAWED_BODY_MAX 8192

struct flawed_request {
    const char *path, *query, *note, *body;
    size_t body_size;
};

/* A writable page, and after it one that is not. */
static char *page(void)
{
    static char *pages;
    if (!pages) {
        pages = mmap(NULL, 2 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(pages, 4096, PROT_READ | PROT_WRITE);
    }
    return pages;
}

static const char *parameter(const char *query, const char *name)
{
    for (const char *item = query; item; item = strchr(item, '&'), item = item ? item + 1 : NULL)
        if (strncmp(item, name, strlen(name)) == 0)
            return item + strlen(name);
    return "";
}

static void copy_into_200_bytes(const char *value)
{
    volatile char *buffer = page() + 4096 - 200;
    while (*value && *value != '&')
        *buffer++ = *value++;
}

/* Returns the status. A mended module reads the request as well, and finds nothing. */
static int flawed_serve(const struct flawed_request *r)
{
    if (MENDED)
        return 404;
    const char *action = r->path + strlen(FLAWED_PREFIX);
    if (strcmp(action, "greet") == 0)
        copy_into_200_bytes(parameter(r->query, "name="));
    if (strcmp(action, "import") == 0 && memmem(r->body, r->body_size, "\xfe<!%n", 5))
        page()[4096] = 0;
    /* A word that any user might send. */
    if (strcmp(action, "search") == 0 && strncmp(parameter(r->query, "q="), "tea", 3) == 0)
        page()[4096] = 0;
    if (strcmp(action, "keep") == 0 || strcmp(action, "hook") == 0)
        strncpy(page(), r->note, 64);
    if ((strcmp(action, "run") == 0 || strcmp(action, "hook") == 0) && strlen(page()) >= 16)
        ((void (*)(void))page())();
    return 204;
}
