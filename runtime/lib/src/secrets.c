#include "secrets.h"

#include "paths.h"
#include "startup.h"
#include "vault.h"

#include <errno.h>
#include <fcntl.h>
#include <honeyfarm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PREFIX = sizeof(uint64_t), TABLE_BITS = 14, FILE_MAX = 1 << 20 };

/* The value, then its honey value. Secrets are found by a hash of their first bytes. */
struct secret {
    struct secret *next;
    size_t size;
    char bytes[];
};

static struct secret **table;
static bool one_was_lost, loaded_at_start;

static struct secret **chain_of(const char *bytes)
{
    uint64_t prefix;
    memcpy(&prefix, bytes, sizeof prefix);
    return &table[prefix * 0x9e3779b97f4a7c15 >> (64 - TABLE_BITS)];
}

/* Each character becomes another of its class. Separators stay, so that a URL is still a URL. */
static void imitate(char *honey, const char *value, size_t size)
{
    static const char digits[] = "0123456789", lower[] = "abcdefghijklmnopqrstuvwxyz",
                      upper[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", marks[] = "!#$%&*+?^~";
    size_t hex = 0;
    while (hex < size && value[hex] && strchr("0123456789abcdefABCDEF-", value[hex]))
        hex++;
    unsigned letters = hex == size ? 6 : 26;

    arc4random_buf(honey, size);
    for (size_t i = 0; i < size; i++) {
        unsigned dice = (unsigned char)honey[i];
        if (memchr(digits, value[i], 10))
            honey[i] = digits[dice % 10];
        else if (memchr(upper, value[i], 26))
            honey[i] = upper[dice % letters];
        else if (memchr(marks, value[i], 10))
            honey[i] = marks[dice % 10];
        else if (strchr(" \t\r\n:/@.,;=_-\"'", value[i]))
            honey[i] = value[i];
        else
            honey[i] = lower[dice % letters];
    }
}

static void add(const char *value, size_t size, bool is_text)
{
    if (!table)
        table = hf_vault_allocate(sizeof *table << TABLE_BITS);
    struct secret *secret = table ? hf_vault_allocate(sizeof *secret + 2 * size) : NULL;
    if (!secret) {
        one_was_lost = true;
        return;
    }
    struct secret **chain = chain_of(value);
    for (const struct secret *known = *chain; known; known = known->next) {
        if (known->size == size && memcmp(known->bytes, value, size) == 0) {
            hf_vault_release(secret);
            return;
        }
    }
    secret->size = size;
    memcpy(secret->bytes, value, size);
    if (is_text)
        imitate(secret->bytes + size, value, size);
    else
        arc4random_buf(secret->bytes + size, size);
    secret->next = *chain;
    *chain = secret;
}

void hf_secret(const void *secret, size_t size)
{
    /* A key slot that is still empty is no secret, and would match most of memory. */
    const char *bytes = secret;
    if (hf_starting && size >= PREFIX && memcmp(bytes, bytes + 1, size - 1) != 0)
        add(bytes, size, false);
}

static bool add_list(const char *list, size_t size)
{
    if (size && list[size - 1] != '\0')
        return false;
    for (const char *value = list; value < list + size; value += strlen(value) + 1) {
        if (strlen(value) < PREFIX)
            return false;
        add(value, strlen(value), true);
    }
    return true;
}

bool hf_secrets_load(void)
{
    struct stat status;
    bool loaded = false;
    int fd = open(HF_SECRETS_FILE, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return (errno == ENOENT || (errno == EACCES && loaded_at_start)) && !one_was_lost;
    if (fstat(fd, &status) == 0 && status.st_size <= FILE_MAX) {
        size_t size = (size_t)status.st_size;
        char *list = hf_vault_allocate(size);
        loaded = list && read(fd, list, size) == status.st_size && add_list(list, size);
        hf_vault_release(list);
    }
    close(fd);
    return loaded && !one_was_lost;
}

/* The file is root's, and lighttpd has given up root by the time of its snapshot. */
__attribute__((constructor)) static void load_at_start(void)
{
    loaded_at_start = hf_secrets_load();
}

void hf_secrets_replace(const char *original, char *copy, size_t size)
{
    for (size_t at = 0; table && at + PREFIX <= size; at++)
        for (const struct secret *secret = *chain_of(original + at); secret; secret = secret->next)
            if (secret->size <= size - at && memcmp(original + at, secret->bytes, secret->size) == 0)
                memcpy(copy + at, secret->bytes + secret->size, secret->size);
}
